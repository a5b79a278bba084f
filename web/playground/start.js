// Not a module, as a browser runs none from file://, and this must then say so.

function cannotStart(reason) {
  document.getElementById("cover-title").textContent = "The playground could not start";
  document.getElementById("cover-text").textContent = reason;
  document.getElementById("progress").hidden = true;
}

if (location.protocol === "file:") {
  cannotStart(
    "A browser does not run it from a file. In this folder, run “python -m http.server”, and open the address that it prints.",
  );
} else {
  import("./main.js").catch((error) => cannotStart(error.message));
}
