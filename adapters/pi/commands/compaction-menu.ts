import { DynamicBorder, type ExtensionCommandContext, getSettingsListTheme } from "@earendil-works/pi-coding-agent";
import { Container, type SettingItem, SettingsList, Text } from "@earendil-works/pi-tui";
import { messageOf, type Settings, STRATEGIES } from "../../../core/index.ts";
import { effectiveThreshold } from "../../../core/status.ts";
import type { Attached } from "../attached.ts";

type CompactionSettings = Settings["compaction"];

const ROWS: {
  id: keyof CompactionSettings;
  label: string;
  description: string;
  choices: readonly CompactionSettings[keyof CompactionSettings][];
}[] = [
  {
    id: "thresholdPercent",
    label: "Auto-compact threshold",
    description: "Compact at this share of the window",
    choices: [80, 85, 90, 95],
  },
  {
    id: "keepRecentPercent",
    label: "Keep recent budget",
    description: "The share of the window that stays word for word",
    choices: [5, 10, 15, 20],
  },
  {
    id: "strategy",
    label: "Strategy",
    description: "Keep the recent work, the opening exchange too, or only what is unanswered",
    choices: STRATEGIES,
  },
  {
    id: "background",
    label: "Background summary",
    description: "Turn off for a local server that takes one request at a time",
    choices: [true, false],
  },
  {
    id: "economy",
    label: "Economy",
    description: "On a window above 300,000 tokens, compact at about 180,000 to cut the bill",
    choices: [true, false],
  },
  {
    id: "debug",
    label: "Debug logging",
    description: "Report the context's size at every check",
    choices: [true, false],
  },
];

function labelOf(value: CompactionSettings[keyof CompactionSettings]): string {
  if (typeof value === "boolean") return value ? "on" : "off";
  return typeof value === "number" ? `${value}%` : String(value);
}

/** Each change is saved to the user's settings file as it is made. */
export async function openCompactionMenu(
  ctx: ExtensionCommandContext,
  { settings, compactor }: Attached,
): Promise<void> {
  await ctx.ui.custom<void>((tui, theme, _keys, done) => {
    const items = ROWS.map(({ choices, ...row }): SettingItem => ({
      ...row,
      currentValue: "",
      values: choices.map(labelOf),
    }));
    const list = new SettingsList(
      items,
      items.length,
      getSettingsListTheme(),
      (id, label) => void change(id, label),
      done,
    );
    const remark = new Text("", 1, 0);

    function refresh(problem?: string): void {
      for (const { id } of ROWS) list.updateValue(id, labelOf(settings.current().compaction[id]));
      remark.setText(
        problem ? theme.fg("error", problem) : theme.fg("dim", `Threshold ${effectiveThreshold(compactor.state())}`),
      );
      tui.requestRender();
    }

    async function change(id: string, label: string): Promise<void> {
      const value = ROWS.find((row) => row.id === id)?.choices.find((choice) => labelOf(choice) === label);
      try {
        await settings.saveCompaction({ [id]: value });
        const isInEffect = settings.current().compaction[id as keyof CompactionSettings] === value;
        refresh(isInEffect ? undefined : `Saved ${label}, but this project's .pi/stamina.json overrides it`);
      } catch (error) {
        refresh(`Not saved: ${messageOf(error)}`);
      }
    }

    const border = new DynamicBorder((line) => theme.fg("border", line));
    const menu = new Container();
    for (const part of [
      border,
      new Text(theme.fg("accent", theme.bold("Auto-compaction")), 1, 0),
      remark,
      list,
      border,
    ])
      menu.addChild(part);
    refresh();
    return Object.assign(menu, { handleInput: (keys: string) => list.handleInput(keys) });
  });
}
