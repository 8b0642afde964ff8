/** Opens a web page in the user's browser, and returns whether one could be started. */
export async function openInBrowser(page: URL): Promise<boolean> {
  // On Windows the address passes through a PowerShell string, where these characters would run code.
  if (!/^https?:$/.test(page.protocol) || !/^[\w.:[\]-]+$/.test(page.host)) return false;
  const address = page.href.replace(/[$`]/g, encodeURIComponent);
  try {
    const { default: open } = await import('open');
    const opener = await open(address);
    opener.on('error', () => {});
    return opener.pid !== undefined;
  } catch {
    return false;
  }
}
