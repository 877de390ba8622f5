// What to say of files that hold no trace, as `advice` in `listing.rs` does.

type Files = readonly { readonly path: string }[];

const YAML = /\.ya?ml$/i;
const NEAR_METADATA = /metadata[^/]*$|\.tsdl$/i;

function adviceOn(files: Files): string | undefined {
  const paths = files.map(({ path }) => path);
  const near = paths.find((path) => NEAR_METADATA.test(path) && !YAML.test(path));
  if (near) return `if it is ${near}, rename that`;
  const yaml = paths.find((path) => YAML.test(path));
  return yaml && `if ${yaml} is barectf's configuration, \`barectf generate\` writes one from it`;
}

/** Of a folder, an archive or some loose files. */
export function noMetadata(files: Files, isArchive = false): string {
  const advice = adviceOn(files) ?? (!isArchive && "open the whole of a trace's folder");
  const fact = `there is no file named \`metadata\`${isArchive ? ' in this archive' : ''}`;
  return advice ? `${fact}; ${advice}` : fact;
}

/** Of a file by itself. */
export function notATrace(files: Files): string {
  const fact = "this is not a trace's folder, its metadata, JSON CTF, or a zip or tar archive";
  const advice = adviceOn(files);
  return advice
    ? `${fact}; there is no file named \`metadata\`, but ${advice}`
    : `${fact}; a stream needs its \`metadata\` with it`;
}
