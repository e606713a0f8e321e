// Lets files be dropped on a page that has the form for them, and refuses too many bytes at once.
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
    input.files = event.dataTransfer.files;
    check();
    upload.requestSubmit();
  });
}
