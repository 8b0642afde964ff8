/** People type URIs with spaces, which a URL's host refuses. */
export const toUrl = (uri: string): URL | null => URL.parse(uri) ?? URL.parse(uri.replaceAll(' ', '%20'));

/** The same for `note://小龙` as typed and as percent-encoded. */
export const normalized = (uri: string): string => toUrl(uri)?.href ?? uri;
