/** A path with a leading `~` for the home folder, as a shell would read it. */
export function expandHome(path: string, home: string): string {
  return path.replace(/^~(?=$|[/\\])/, () => home);
}
