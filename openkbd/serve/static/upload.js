// Lets files be dropped on a page that has the form for them, and refuses what cannot be sent.
"use strict";

const upload = document.getElementById("upload");

if (upload) {
  const input = upload.elements.files;
  const check = () => {
    const size = [...input.files].reduce((sum, file) => sum + file.size, 0);
    const most = Number(upload.dataset.most);
    const advice = `At most ${Math.round(most / 1e6)} MB can be added at once.`;
    input.setCustomValidity(size > most ? advice : "");
  };
  input.addEventListener("change", check);
  document.addEventListener("dragover", (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
  document.addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    // A browser would leave for its own error page, as if the server were down.
    if ([...event.dataTransfer.items].some((item) => item.webkitGetAsEntry()?.isDirectory)) {
      input.setCustomValidity("A folder cannot be dropped. Drop its files, or a zip of it.");
      input.reportValidity();
      return;
    }
    input.files = event.dataTransfer.files;
    check();
    upload.requestSubmit();
  });
}
