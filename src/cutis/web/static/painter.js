// Draw on a photo with a finger, a pen or a mouse. Places are shares of the photo's longer side.
"use strict";

class Painter {
  constructor(root) {
    const part = (selector) => root.querySelector(selector);
    Object.assign(this, { root, form: root.closest("form"), kind: root.dataset.kind, address: root.dataset.save });
    Object.assign(this, { stage: part(".stage"), sheet: part(".sheet"), canvas: part("canvas"), photo: part("img") });
    Object.assign(this, { zoom: 1, left: 0, top: 0, fingers: new Map(), saved: [], current: null, turn: Promise.resolve() });
    this.tool = part("[aria-pressed=true]").dataset.tool;
    // What the server has not acknowledged waits in the browser, so a reload or a dropped Wi-Fi loses no stroke.
    this.unsent = this.address ? JSON.parse(localStorage.getItem(this.address) ?? "[]") : [];
    root.addEventListener("click", ({ target }) => this.press(target));
    this.stage.addEventListener("pointerdown", (event) => this.down(event));
    this.stage.addEventListener("pointermove", (event) => this.move(event));
    for (const name of ["pointerup", "pointercancel"]) this.stage.addEventListener(name, (event) => this.up(event));
    this.stage.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.view(event.deltaY < 0 ? 1.2 : 1 / 1.2, this.onStage(event));
    }, { passive: false });
    this.photo.addEventListener("load", () => this.draw());
    if (this.address) {
      this.form.beforeSubmit = async () => {
        for (let rounds = Math.ceil(this.unsent.length / 200); rounds > 0; rounds--) await this.save();
        if (this.unsent.length) throw new Error("Some strokes are not saved yet.");
      };
      // Half a reason must not reach the audit log.
      const typing = () => document.activeElement?.name === "reason";
      setInterval(() => this.unsent.length && !this.sending && !typing() && this.save(), 3000);
      this.save();
    }
  }

  get strokes() {
    const undone = new Set(this.unsent.filter((edit) => edit.tool === "undo").map((edit) => edit.id));
    const all = new Map([...this.saved, ...this.unsent].map((stroke) => [stroke.id, stroke]));
    return [...all.values()].filter((stroke) => !undone.has(stroke.id));
  }

  press({ dataset }) {
    if (dataset.tool) {
      this.tool = dataset.tool;
      for (const button of this.root.querySelectorAll("[data-tool]")) button.ariaPressed = button.dataset.tool === this.tool;
    } else if (dataset.do === "undo" && this.strokes.length) {
      const { id } = this.strokes.at(-1);
      this.unsent = this.unsent.filter((edit) => edit.id !== id);
      this.record(this.address ? { id, tool: "undo" } : null);
    } else if (dataset.do === "in" || dataset.do === "out") {
      this.view(dataset.do === "in" ? 1.5 : 1 / 1.5, [this.stage.clientWidth / 2, this.stage.clientHeight / 2]);
    }
  }

  onStage({ clientX, clientY }) {
    const box = this.stage.getBoundingClientRect();
    return [clientX - box.left, clientY - box.top];
  }

  onPhoto({ clientX, clientY }) {
    const box = this.photo.getBoundingClientRect();
    const share = (offset, side) => Number((Math.min(Math.max(offset, 0), side) / Math.max(box.width, box.height)).toFixed(4));
    return [share(clientX - box.left, box.width), share(clientY - box.top, box.height)];
  }

  view(factor, [x, y], [dx, dy] = [0, 0]) {
    const zoom = Math.min(Math.max(this.zoom * factor, 1), 16);
    const kept = (offset, side) => Math.min(0, Math.max(offset, side * (1 - zoom)));
    this.left = kept(x + dx - (x - this.left) * zoom / this.zoom, this.stage.clientWidth);
    this.top = kept(y + dy - (y - this.top) * zoom / this.zoom, this.stage.clientHeight);
    this.zoom = zoom;
    this.sheet.style.transform = `translate(${this.left}px, ${this.top}px) scale(${zoom})`;
  }

  down(event) {
    this.stage.setPointerCapture(event.pointerId);
    this.fingers.set(event.pointerId, this.onStage(event));
    const box = this.photo.getBoundingClientRect();
    const width = this.root.querySelector("[type=range]")?.value ?? (this.kind === "taps" ? 5 : 1.5);
    const id = [...crypto.getRandomValues(new Uint32Array(3))].map((number) => number.toString(36)).join("");
    const radius = Math.min(width / Math.max(box.width, box.height), 0.25);
    // A second finger means a pinch, and takes back what the first began.
    const draws = this.fingers.size === 1 && this.tool !== "move" && event.button === 0 && this.photo.naturalWidth > 0;
    this.current = draws ? { id, tool: this.tool, radius, points: [this.onPhoto(event)] } : null;
    this.draw();
  }

  move(event) {
    const before = this.fingers.get(event.pointerId), now = this.onStage(event);
    if (!before) return;
    const other = [...this.fingers].find(([id]) => id !== event.pointerId)?.[1];
    const apart = ([x, y]) => Math.hypot(x - other[0], y - other[1]) || 1;
    this.fingers.set(event.pointerId, now);
    if (other) this.view(apart(now) / apart(before), [0, 1].map((i) => (before[i] + other[i]) / 2), [0, 1].map((i) => (now[i] - before[i]) / 2));
    else if (!this.current) this.view(1, now, [now[0] - before[0], now[1] - before[1]]);
    else if (this.kind !== "taps" && this.current.points.length < 4000) {
      const point = this.onPhoto(event), last = this.current.points.at(-1);
      if (Math.hypot(point[0] - last[0], point[1] - last[1]) > this.current.radius / 4) this.current.points.push(point);
      this.draw();
    }
  }

  up(event) {
    this.fingers.delete(event.pointerId);
    const stroke = this.current;
    this.current = null;
    if (stroke) this.record(stroke);
  }

  record(edit) {
    if (edit) this.unsent.push(edit);
    if (this.address) {
      localStorage.setItem(this.address, JSON.stringify(this.unsent));
      this.save();
    } else {
      this.unsent = this.unsent.slice(this.kind === "taps" ? -2 : -1);
      this.root.querySelector("[name=points]").value = JSON.stringify(this.unsent.flatMap((stroke) => stroke.points));
    }
    this.draw();
  }

  save() {
    const status = this.root.querySelector("[role=status]");
    tell(status, "Saving…");
    return this.turn = this.turn.then(async () => {
      const edits = this.unsent.slice(0, 200), { csrfmiddlewaretoken, reason } = this.form.elements;
      this.sending = true;
      try {
        const answer = await send(this.address, JSON.stringify({ edits, reason: reason?.value ?? "" }), { "X-CSRFToken": csrfmiddlewaretoken.value });
        this.saved = answer.strokes;
        this.unsent = this.unsent.filter((edit) => !edits.includes(edit));
        if (this.unsent.length) localStorage.setItem(this.address, JSON.stringify(this.unsent));
        else localStorage.removeItem(this.address);
        if (answer.overlay) this.root.querySelector(".overlay").src = answer.overlay;
        if (!this.unsent.length) tell(status, answer.detail);
      } catch (error) {
        tell(status, error.message, true);
      }
      this.sending = false;
      this.draw();
    });
  }

  draw() {
    const { naturalWidth: width, naturalHeight: height } = this.photo, longer = Math.max(width, height);
    if (!longer) return;
    const side = 1600, pen = this.canvas.getContext("2d");
    Object.assign(this.canvas, { width: side * width / longer, height: side * height / longer });
    Object.assign(pen, { lineCap: "round", lineJoin: "round" });
    for (const { tool, radius, points } of [...this.strokes, this.current].filter((stroke) => stroke?.points)) {
      pen.globalCompositeOperation = tool === "erase" && !this.root.querySelector(".overlay") ? "destination-out" : "source-over";
      pen.strokeStyle = ["erase", "other", "none"].includes(tool) ? "#fff" : "#00e6ff";
      pen.lineWidth = 2 * radius * side;
      pen.beginPath();
      pen.moveTo(points[0][0] * side + 0.01, points[0][1] * side);
      for (const [x, y] of points) pen.lineTo(x * side, y * side);
      if (this.kind === "lasso" && !this.current) pen.closePath();
      pen.stroke();
    }
  }
}

for (const root of document.querySelectorAll(".painter")) new Painter(root);
