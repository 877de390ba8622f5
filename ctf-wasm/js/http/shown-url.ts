/** Without the query and the credentials, which can be secret. */
export function shownUrl({
  protocol,
  host,
  pathname,
}: Record<'protocol' | 'host' | 'pathname', string>): string {
  if (!pathname.startsWith('/')) return protocol;
  try {
    return `${protocol}//${host}${decodeURI(pathname)}`;
  } catch {
    return `${protocol}//${host}${pathname}`;
  }
}
