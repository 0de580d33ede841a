"use strict";
{
  const theme = document.documentElement.dataset;
  theme.theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  document.getElementById("theme").addEventListener("click", () => {
    theme.theme = theme.theme === "dark" ? "light" : "dark";
  });
}
