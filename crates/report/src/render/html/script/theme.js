// Light or dark. This runs before the page is drawn, so that a chosen theme shows from the start.

{
  const KEY = "repeval-theme";
  const { style } = document.documentElement;

  const isDark = () =>
    style.colorScheme
      ? style.colorScheme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;

  // A page in a sandbox has no storage. The choice then lasts until it is closed.
  const withStorage = (use) => {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  };

  style.colorScheme = withStorage((storage) => storage.getItem(KEY)) ?? "";

  addEventListener("DOMContentLoaded", () => {
    document.getElementById("theme").addEventListener("click", () => {
      style.colorScheme = isDark() ? "light" : "dark";
      withStorage((storage) => storage.setItem(KEY, style.colorScheme));
    });
  });
}
