// Draws the frames of the shooter, gliding between them on a screen that is faster than its ticks.

import { range } from "../dom.js";
import { grouped } from "./cards.js";
import { BRIGHT, DIM, Effects, PANEL, box, label, stillness } from "./effects.js";
import {
  DANGER,
  ENEMY_SHAPES,
  SHIP,
  WEAPON_COLOURS,
  drawShape,
  enemyColour,
} from "./shooter-art.js";

const [WIDTH, HEIGHT, BAR] = [640, 360, 30];
const STARS = range(90).map(() => [WIDTH, HEIGHT, 1].map((most) => Math.random() * most));
const LOST_WITHIN = 8; // an enemy is this near to where it was heading, or has been destroyed

/** Where a thing is, so many ticks from its frame. */
function moved(thing, ticks) {
  const { x, y, vx, vy } = thing;
  return { ...thing, x: x + vx * ticks, y: y + vy * ticks };
}

export class ShooterPainter {
  static size = [WIDTH, BAR + HEIGHT + BAR];
  #pen;
  #effects;
  #frame = null;
  #ship;

  constructor(pen) {
    this.#pen = pen;
    this.#effects = new Effects(pen);
  }

  see(frame) {
    const before = this.#frame ?? frame;
    const ticks = frame.tick - before.tick;
    const speed = (axis) => (frame.ship[axis] - before.ship[axis]) / (ticks || 1);
    this.#frame = frame;
    this.#ship = { ...frame.ship, vx: speed("x"), vy: speed("y") };
    for (const enemy of before.enemies) this.#followUp(moved(enemy, ticks), before, ticks);
    const { x, y } = frame.ship;
    if (frame.lives < before.lives) {
      this.#effects.burst(x, y, BRIGHT, { count: 40, reach: 90 });
      this.#effects.add(350, () => box(this.#pen, `${DANGER}50`, 0, 0, WIDTH, HEIGHT));
    }
    if (frame.close_calls > before.close_calls)
      this.#effects.add(300, (age) => this.#ring(this.#ship, 14 + 18 * age, "#ffffff70"));
  }

  /** `behind` is how much of the last tick has yet to pass. */
  paint(behind) {
    const [pen, frame] = [this.#pen, this.#frame];
    box(pen, PANEL, 0, 0, ...ShooterPainter.size, 6);
    if (frame) this.#bars(frame);
    pen.translate(0, BAR);
    pen.beginPath();
    pen.rect(0, 0, WIDTH, HEIGHT);
    pen.clip();
    this.#sky(frame && !stillness.matches ? frame.tick - behind : 0);
    if (!frame) return;
    for (const shot of frame.shots) this.#shot(moved(shot, -behind));
    for (const enemy of frame.enemies) this.#enemy(moved(enemy, -behind));
    if (!frame.over) this.#player(moved(this.#ship, -behind), frame);
    this.#effects.paint();
    for (const bullet of frame.bullets) this.#glow(moved(bullet, -behind), DANGER);
  }

  #followUp(expected, before, ticks) {
    const { enemies, score, lives } = this.#frame;
    const { x, y, kind, radius, health } = expected;
    const distance = (enemy) => Math.hypot(enemy.x - x, enemy.y - y);
    const isIt = (enemy) => enemy.kind === kind && distance(enemy) < LOST_WITHIN + ticks;
    const [now] = enemies.filter(isIt).sort((one, other) => distance(one) - distance(other));
    if (now?.health < health) {
      this.#effects.burst(x - radius, y, BRIGHT, { count: 4, reach: 14, size: 1.5 });
    } else if (!now && x > 0 && (score > before.score || lives < before.lives)) {
      const colour = enemyColour(expected);
      this.#effects.burst(x, y, colour, { count: 16, reach: 3.5 * radius, size: 2.5 });
      this.#effects.add(250, (age) => this.#ring(expected, radius * (1 + age), colour));
    }
  }

  #sky(time) {
    const pen = this.#pen;
    box(pen, "#090c17", 0, 0, WIDTH, HEIGHT);
    for (const [start, y, nearness] of STARS) {
      const x = WIDTH - ((start + time * (0.3 + 2 * nearness ** 3)) % WIDTH);
      pen.fillStyle = `rgb(170 190 255 / ${0.15 + 0.4 * nearness})`;
      pen.fillRect(x, y, 1 + 2 * nearness ** 3, 1);
    }
  }

  #bars({ lives, wave, close_calls, score, weapon, weapons }) {
    const [pen, top, bottom] = [this.#pen, BAR / 2, HEIGHT + 1.5 * BAR];
    for (const life of range(lives))
      drawShape(pen, SHIP, BRIGHT, { x: 18 + 17 * life, y: top + 1, radius: 6 }, -Math.PI / 2);
    const counters = { WAVE: wave, "CLOSE CALLS": close_calls, SCORE: score };
    for (const [index, [name, value]] of Object.entries(counters).entries()) {
      const x = [300, 450, 575][index];
      label(pen, name, x - 6, top + 1, { size: 9, colour: DIM, align: "right" });
      label(pen, grouped(value), x, top + 1, { size: 13 });
    }
    for (const [index, name] of weapons.entries()) {
      const [x, colour] = [
        WIDTH / 2 + 90 * (index - (weapons.length - 1) / 2),
        WEAPON_COLOURS[name],
      ];
      box(pen, name === weapon ? colour : `${colour}18`, x - 41, bottom - 9, 82, 18, 9);
      const style = { size: 10, colour: name === weapon ? PANEL : colour, align: "center" };
      label(pen, `${index + 1}  ${name.toUpperCase()}`, x, bottom + 0.5, style);
    }
  }

  #player(ship, { tick, weapon }) {
    const { x, y, vx, vy, safe } = ship;
    const flame = 9 + vx + (stillness.matches ? 0 : tick % 3);
    box(this.#pen, `${WEAPON_COLOURS[weapon]}b0`, x - 6 - flame, y - 2, flame, 4, 2);
    drawShape(this.#pen, SHIP, BRIGHT, { x, y, radius: 1.2 * ship.radius }, vy / 35);
    if (safe) this.#ring(ship, 19, WEAPON_COLOURS.frost);
  }

  #enemy(enemy) {
    const { x, y, radius, kind, health, slowed } = enemy;
    drawShape(this.#pen, ENEMY_SHAPES[kind], enemyColour(enemy), enemy);
    if (slowed) this.#ring(enemy, radius + 3, `${WEAPON_COLOURS.frost}a0`);
    if (health === 1) return;
    box(this.#pen, "#ffffff30", x - radius, y - radius - 6, 2 * radius, 2);
    box(this.#pen, BRIGHT, x - radius, y - radius - 6, 2 * radius * health, 2);
  }

  #shot(shot) {
    const colour = WEAPON_COLOURS[shot.weapon];
    for (const step of [3, 2, 1])
      this.#disc(moved(shot, -0.3 * step), shot.radius * (1 - step / 5), `${colour}40`);
    this.#disc(shot, shot.radius, colour);
  }

  #glow(thing, colour) {
    this.#disc(thing, thing.radius + 3, `${colour}45`);
    this.#disc(thing, thing.radius, colour);
    this.#disc(thing, thing.radius / 2, BRIGHT);
  }

  #disc({ x, y }, radius, colour) {
    box(this.#pen, colour, x - radius, y - radius, 2 * radius, 2 * radius, radius);
  }

  #ring({ x, y }, radius, colour) {
    const pen = this.#pen;
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.strokeStyle = colour;
    pen.lineWidth = 1.2;
    pen.stroke();
  }
}
