// Conveniences only: every form works without them.

const question = document.querySelector(".composer textarea");

// The focus rests on the latest reply, for screen readers. Typing takes it back to the question.
document.addEventListener("keydown", (event) => {
  if (/^\S$/.test(event.key) && !event.ctrlKey && !event.metaKey && !event.target.matches("input, select, textarea")) {
    question?.focus();
  }
});

// Enter sends a question, unless it is choosing a character in an input method (Safari tells only by the code 229).
question?.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== 229) {
    event.preventDefault();
    event.target.form.requestSubmit();
  }
});

// A form that takes a while says so, and is not sent twice.
document.addEventListener("submit", (event) => {
  const button = event.target.querySelector("[data-busy]");
  if (button?.hasAttribute("aria-busy")) {
    event.preventDefault();
  } else if (button) {
    const label = button.textContent;
    button.textContent = button.dataset.busy;
    button.setAttribute("aria-busy", "true");
    addEventListener("pagehide", () => {
      button.textContent = label;
      button.removeAttribute("aria-busy");
    });
  }
});

// Naming a reader chooses "only these", and offers a field for the next one.
document.querySelector(".readers .named")?.addEventListener("input", (event) => {
  const field = event.target;
  if (field.name === "new_reader" && field.value) {
    field.form.elements.access.value = "named";
    if (!field.nextElementSibling) {
      field.after(Object.assign(field.cloneNode(), { value: "" }));
    }
  }
});
