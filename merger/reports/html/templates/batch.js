
const PAGE = 50;

/* A cell's text as a number; "3/4" is a share, and "-" comes first. */
function amount(text) {
  const [part, whole = 1] = text.replaceAll(",", "").split("/").map(Number);
  return part / whole || 0;
}

function enliven(table) {
  const body = table.tBodies[0];
  const headings = [...table.tHead.rows[0].cells];
  const names = headings.map((heading) => heading.textContent);
  const runs = [...body.rows].map((row) => ({
    row,
    cells: [...row.cells].map((cell) => cell.firstChild?.textContent.trim() ?? ""),
    words: row.cells[0].textContent.toLowerCase(),
  }));
  let sorted = runs, chosen = runs, first = 0;

  function show(from) {
    if (from < 0 || (from > 0 && from >= chosen.length)) return;
    first = from;
    const page = chosen.slice(first, first + PAGE);
    body.replaceChildren(...page.map((run) => run.row));
    const [start, end, total] = [first + 1, first + page.length, chosen.length].map((n) => n.toLocaleString("en"));
    one("#shown").textContent = page.length ? `${start} to ${end} of ${total}` : "No run matches";
    enable(one("#previous"), first > 0);
    enable(one("#next"), first + PAGE < chosen.length);
  }

  function fits(run, name, value) {
    const cell = run.cells[names.indexOf(name)];
    if (name !== "Result") return cell === value;
    return value === cell.slice(2) || value === (run.row.className ? "did not pass" : "passed");
  }

  function filter() {
    const words = one("#search").value.toLowerCase().split(/\s+/);
    const choices = all("#cases select").filter((select) => select.value).map((select) => [select.name, select.value]);
    chosen = sorted.filter(
      (run) => words.every((word) => run.words.includes(word)) && choices.every((choice) => fits(run, ...choice)),
    );
    show(0);
  }

  /* Ties keep the order that they had. Numbers start with the largest. */
  function sort(heading, column) {
    const isText = heading.classList.contains("left");
    const ascending = heading.ariaSort ? heading.ariaSort === "descending" : isText;
    for (const each of headings) each.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const compare = isText ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
    for (const run of runs) run.key = isText ? run.cells[column] : amount(run.cells[column]);
    sorted = [...sorted].sort((a, b) => (ascending ? 1 : -1) * compare(a.key, b.key));
    filter();
  }

  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    button.addEventListener("click", () => sort(heading, column));
    heading.append(button);
  });
  one("#search").addEventListener("input", filter);
  for (const select of all("#cases select")) select.addEventListener("change", filter);
  one("#previous").addEventListener("click", () => show(first - PAGE));
  one("#next").addEventListener("click", () => show(first + PAGE));
  addEventListener("pageshow", filter); /* a browser may fill the controls in again */
  filter();
  table.classList.add("paged");
}

addEventListener("DOMContentLoaded", () => all("#runs").forEach(enliven));
