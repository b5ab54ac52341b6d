// Applies the chosen theme. A module would run after the first paint, and the other theme would flash.

document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
