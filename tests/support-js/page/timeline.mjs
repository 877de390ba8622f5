// Drives the viewer's timeline, and reads what it shows. Times are seconds, as on the ruler.

export class Timeline {
  constructor(page) {
    this.page = page;
    this.lanes = page.getByRole('tree');
    this.ruler = page.locator('.ruler canvas');
  }

  /** Waits until the lanes are drawn exactly. */
  async settle() {
    await this.page.locator('.lanes[aria-busy=false]').waitFor();
  }

  /** The names of the lanes in view, each as `group: title`. */
  async titles() {
    await this.settle();
    return this.lanes.locator('.lane').evaluateAll((lanes) => lanes.map((lane) => lane.ariaLabel));
  }

  /** What each lane in view is marked as, by its name. */
  async marks() {
    await this.settle();
    const marks = await this.lanes
      .locator('.lane')
      .evaluateAll((lanes) =>
        lanes.map((lane) => [lane.ariaLabel, lane.querySelector('.part')?.textContent]),
      );
    return Object.fromEntries(marks);
  }

  /** The marks of the lanes that have one, by their names with no group or id. */
  async parts() {
    const marked = Object.entries(await this.marks()).filter(([, mark]) => mark);
    return Object.fromEntries(
      marked.map(([lane, mark]) => [lane.replace(/^\w+: | \(.*/g, ''), mark]),
    );
  }

  async window() {
    const label = await this.ruler.getAttribute('aria-label');
    return /from (\S+) s to (\S+) s/.exec(label).slice(1).map(Number);
  }

  /** Waits until the window is one that `holds`. */
  async expectWindow(holds) {
    for (let tries = 0; !holds(...(await this.window())); tries++) {
      if (tries === 200) throw new Error(`the window stays at ${await this.window()}`);
      await this.page.waitForTimeout(50);
    }
    await this.settle();
  }

  async xOf(time) {
    const [[begin, end], { x, width }] = [await this.window(), await this.ruler.boundingBox()];
    return x + ((time - begin) / (end - begin)) * width;
  }

  /** `down` is in pixels from the top of the lane. */
  async pointAt(lane, time, down = 9) {
    await this.settle();
    const { y } = await this.lanes.getByLabel(lane, { exact: true }).boundingBox();
    return [await this.xOf(time), y + down];
  }

  /** The lines of the tooltip there. */
  async tip(lane, time, down) {
    await this.page.mouse.move(0, 0);
    await this.page.mouse.move(...(await this.pointAt(lane, time, down)));
    return this.page.getByRole('tooltip').locator('div').allTextContents();
  }

  /** The colour that is painted there, as red, green, blue and opacity. */
  async colour(lane, time, down) {
    return this.lanes.locator('canvas').evaluate(
      (canvas, [x, y]) => {
        const { left, top } = canvas.getBoundingClientRect();
        return [...canvas.getContext('2d').getImageData(x - left, y - top, 1, 1).data];
      },
      await this.pointAt(lane, time, down),
    );
  }

  async drag(from, to) {
    await this.page.mouse.move(...from);
    await this.page.mouse.down();
    await this.page.mouse.move(...to, { steps: 3 });
    await this.page.mouse.up();
  }

  /** Drags on the ruler, between two times. */
  async select(begin, end) {
    const { y } = await this.ruler.boundingBox();
    await this.drag([await this.xOf(begin), y + 8], [await this.xOf(end), y + 8]);
  }

  /** Goes to a window as a link to it would. */
  async show(begin, end) {
    const view = [begin, end].map((time) => Math.round(time * 1e9)).join('_');
    await this.page.evaluate(async (view) => {
      // The address lags behind the view, and an old one would bring back an old cursor.
      await new Promise((resolve) => setTimeout(resolve, 250));
      const fragment = new URLSearchParams(location.hash.slice(1));
      fragment.set('view', view);
      location.hash = String(fragment).replaceAll('+', '%20');
    }, view);
    await this.expectWindow((first, last) => Math.abs(first - begin) + Math.abs(last - end) < 3e-9);
  }
}
