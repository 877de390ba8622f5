/** What `act` puts on the clipboard, as pasting gives it. */
export async function copied(page, act) {
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await page.evaluate(() => navigator.clipboard.writeText(''));
  await act();
  await page.waitForFunction(() =>
    document.querySelector('.remark').textContent.startsWith('Copied'),
  );
  for (let tries = 0; tries < 100; tries++) {
    const text = await page.evaluate(() => navigator.clipboard.readText());
    if (text) return text;
    await page.waitForTimeout(50);
  }
  throw new Error('the clipboard stays empty');
}
