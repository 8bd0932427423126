import { styleText } from "node:util";
import { type Account, type Line, play } from "./account.ts";
import { STORIES } from "./stories.ts";

const COLOURS = { model: "dim", provider: "yellow", "pi-stamina": "cyan" } as const;

/** Plays every story twice, all at once, and prints them in order. True if pi-stamina finished each one. */
export async function showStories(print: (text: string) => void): Promise<boolean> {
  print("Real Pi runs each task twice, against a scripted model on this machine. No key or network is used.");
  const plays = STORIES.map((story) => ({
    ...story,
    accounts: Promise.all([
      play({ ...story.scenario, stamina: false }, story.prepare),
      play({ ...story.scenario, ...story.helped }, story.prepare),
    ]),
  }));
  let finishedAll = true;
  for (const [index, { title, command, scenario, accounts }] of plays.entries()) {
    print(styleText("bold", `\n${index + 1}. ${title}`));
    const [alone, helped] = await accounts;
    print(render("pi -p alone", alone, scenario.steps));
    print(render(command, helped, scenario.steps));
    finishedAll &&= !helped.complaint;
  }
  print("\nTo run Pi with pi-stamina on your own models: npm start -- <pi arguments>");
  return finishedAll;
}

function render(heading: string, { lines, complaint, exit }: Account, steps: number): string {
  const ending = typeof exit === "number" ? `exit ${exit}` : exit;
  const outcome = complaint
    ? styleText("red", `✗ ${complaint} (${ending})`)
    : styleText("green", `✓ finished all ${steps} steps, each once (${ending})`);
  return [`\n   ${heading}`, ...lines.map(renderLine), outcome].join("\n     ");
}

const renderLine = ({ who, text }: Line) => `${styleText(COLOURS[who], who.padEnd(10))}  ${text}`;
