export const HELP = `Keeps long Pi runs alive.

Start a run, or take one up:
  pi-stamina run [options] -- <pi arguments and prompts>
      Runs pi -p to its end, and starts it again if it dies.
      The prompt may also come on standard input.
      --until CMD           the work is finished only when CMD passes
      --protect GLOB        a change to these files is a failed check
      --review              have a second agent review the changes
      --review-model MODEL  the same, by this model
      --if-asked TEXT       your standing answer to the model's questions
      --max-cost USD        stop after spending this much
      --max-time TIME       stop after this long, as in 45m or 8h
      --max-turns N         stop after N replies
      --detach              go on in the background, also after you log out
      --progress            print each step to stderr
      --notify CMD          give CMD the report when the run ends or waits long
      --report FILE         write the report to FILE, as JSON
      --allow-sleep         do not keep the machine awake
      --max-restarts N      stop after N restarts in all (default 100)
      --pi PATH             the Pi to run (default: pi, on PATH)

  pi-stamina resume [options] ["an answer or a message"]
      Takes up a run with the options that it had. Takes those of run, and:
      --model MODEL         go on with another model

While it runs:
  pi-stamina watch               Follows it, a line for each step.
  pi-stamina say "a message"     Sends the model your message.
  pi-stamina stop [--now]        Ends it after the step in hand, or at once.

Afterwards:
  pi-stamina report [--json | --markdown]
                                 Shows how it went, and the command to go on.
  pi-stamina diff [--stat]       Prints what it changed.
  pi-stamina undo [PATH...]      Puts files back as they were before it.

For any Pi session:
  pi-stamina scan [--json] [--limit N]
                                 Lists recent sessions, and how each ended.
  pi-stamina recover [--json]    Prints what a session left undone.
  pi-stamina replay [--json]     Shows what pi-stamina would have done in it.

  pi-stamina doctor [--json] [--pi PATH] [-- <pi options>]
      Tries your provider, login and extensions with a few small requests.

  pi-stamina --help | --version

A command means the newest run of this folder or the nearest above it, unless:
  --session ID          take this session; a path will do too
  --session-dir DIR     look for sessions in DIR
  --agent-dir DIR       Pi's agent folder, if the run had one of its own

Exit codes:
  0      finished
  1      gave up, or failed
  2      wrong call, unreadable settings, or a session that is in use
  3      the run needs you: an answer, or a look at a doubt or an objection
  4      the budget of money, time or turns is spent
  128+n  stopped by signal n; pi-stamina stop gives 130
`;
