for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => {
    const header = button.parentElement, body = header.closest("table").tBodies[0];
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    for (const other of header.parentElement.cells) other.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    const keyed = [...body.rows].map(row => {
      const cell = row.cells[header.cellIndex], number = cell.dataset.number;
      return { row, key: number ? Number(number) : cell.textContent.trim() };
    });
    const order = (a, b) => typeof a === "number" ? a - b : a.localeCompare(b, "en", { numeric: true });
    // Empty cells go last in both directions.
    keyed.sort((a, b) => (a.key === "") - (b.key === "") || (a.key === "" ? 0 : sign * order(a.key, b.key)));
    for (const { row } of keyed) body.append(row);
  });
}
