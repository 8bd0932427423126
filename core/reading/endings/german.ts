import { type Grammar, phrases, words } from "./grammar.ts";

const WORKS = phrases`
  (?:über)?prüfe|schaue?|sehe|gucke|lese|suche|untersuche|analysiere|teste|starte|führe|fahre|mache|beginne|fange
  setze|passe|ändere|behebe|korrigiere|repariere|aktualisiere|ergänze|füge|schreibe|erstelle|lege|baue|entferne|lösche
  ersetze|implementiere|installiere|öffne|versuche|probiere|kümmere|widme|nehme|gehe|arbeite|bearbeite|wechsle|hole
  lade|werfe|committe|pushe|räume|ziehe|erledige|wende|kontrolliere|\w{3,}iere
`.source;
const NOW = String.raw`jetzt|nun|als nächstes|zuerst|zunächst|als erstes|gleich|sofort|anschließend|danach|dann|kurz`;

export const german: Grammar = {
  commonWords: new RegExp(
    words`
      ich|der|die|das|den|dem|und|ist|sind|nicht|jetzt|nun|mit|ein|eine|zu|zum|zur|du|sie|mir|bitte|wird|für|auf|noch
      weiter|\w*[äöüß]\w*
    `,
    "g",
  ),
  asks: words`
    bitte(?! beachte)|^(?:soll|sollen|darf|möchtest|möchten|willst|kannst|könntest|können sie)
    bestätige(?:n sie)?(?! ich)
    (?:sag|gib|schick|nenn|teil|schreib)(?:e|en sie)? (?:mir|kurz|bescheid)(?!.*\b(?:falls|wenn du (?:noch|mehr)))
    (?:sobald|nachdem|bis|sofern) (?:du|sie|ihr)|wenn (?:du|sie) .*(?:zustimm|bestätig|einverstanden|freig)\w*
    (?:deine?|ihre?)[nmr]? (?:freigabe|bestätigung|zustimmung|ok|okay|go|entscheidung|antwort|rückmeldung|erlaubnis)
    (?:brauche|benötige) .*von (?:dir|ihnen)
  `,
  waits: words`
    ich warte|warte (?:ich|auf|noch|ab)|(?:ab)?warten(?=\.|,|$)|(?:läuft|laufen) (?:noch|.*im hintergrund)
    melde (?:ich )?mich|benachrichtigt|sobald
  `,
  offers: words`
    (?:falls|wenn|solltest|sollten) (?:du|sie|ihr)|bei bedarf|auf wunsch|(?:falls|wenn) (?:gewünscht|nötig)|gerne?
    bescheid|wissen(?=[,.])|ich (?:empfehle|schlage|würde|könnte)|vorschlag
  `,
  idioms: new RegExp(
    words`
      ^[^,]*\b(?:nichts?|keine[nrs]?|nie)\b[^,]*$
      ^.*\b(?:merken|merke|hinterkopf|berücksichtige|berücksichtigen|beachten|achten|belasse|belassen|dabei bewenden
        unverändert|aufhören|schluss|davon aus|erklären|zusammenfassen|ehrlich|zugeben|gestehen|betonen|erwähnen
        hinweisen|sagen|wissen|fragen|verfügung)\b.*
      (?:ich sehe|sehe ich)(?! (?:mir|.*\bnach(?=[.,:]|$)))|ich (?:gehe von|nehme an|schaue mal nicht)
      (?:ich verstehe|verstehe ich|weiß ich)
    `,
    "g",
  ),
  promises: words`
    ich werde|werde ich|ich (?:${WORKS})|(?:${WORKS}) ich
    (?:${NOW}) (?!habe|hatte|konnte|wollte|musste|brauche|würde|könnte|kenne|denke|glaube|hoffe)\w+e ich
    ich (?!habe|hatte|konnte|brauche|denke|glaube|hoffe)\w+e (?:${NOW})
    lass(?:t|en sie)? (?:mich|uns)|ich muss|muss ich|(?:${NOW}) (?:will|möchte) ich
    (?:schauen|sehen|prüfen|machen|fangen|beginnen|starten|kommen) wir
    (?:^|[,–—-] |(?:jetzt|nun|und) )weiter (?:geht's|geht es|mit|zu[mr]?)|geht(?: es|'s) (?:weiter|an)
    ^(?:einen )?(?:moment|augenblick)|mal (?:sehen|schauen)|los geht's
  `,
  hints: words`
    ^(?:${WORKS})\b.*(?:…|\.\.\.)
    ^(?:untersuche|analysiere|behebe|fahre|mache|lese|schaue mir|sehe mir|implementiere|korrigiere)\b.*\b(?:jetzt|nun)
    ^(?:jetzt|nun|als nächstes):? (?:noch|die|der|das|den|zu[mr]?|kommt|kommen|folgt|folgen)
    ^zeit,? (?:für|die|den|das)
  `,
  describes: words`ist|sind|war|waren|wird|werden|wurde|wurden|kann|hat|läuft|funktioniert`,
  conditions: words`wenn|falls|sofern|sollte|sollten|nachdem|ansonsten|andernfalls|sagte|schrieb`,
  defers: words`
    ^(?:dann(?! schau| seh| prüf| woll)|danach|anschließend)|(?<!ok|okay|gut|klar|verstanden), dann
    nach (?:dem|der) (?:merge|review|freigabe)|später|morgen|künftig|zukünftig|in zukunft|ab (?:jetzt|sofort)
    von nun an|nächste[ns]? (?:mal|woche)|immer|erst (?:wenn|nach)|, (?:wenn|falls|sofern)
  `,
  immediate: words`jetzt|nun|als nächstes|zuerst|währenddessen|inzwischen|zwischenzeit|derweil|während|lass mich`,
  inquires: words`(?:über)?prüfen?|schauen?|nachsehen|sehe|untersuchen?|ansehen`,
  addresses: words`
    du|dir|dich|dein\w*|ihnen|ihre?[nm]?|(?:können|müssen|sollten|möchten|wollen) sie|soll(?:en)?|darf|einverstanden
    in ordnung|passt das|ok|okay
  `,
  advises: words`
    (?:kannst|musst|solltest) du|du (?:kannst|musst|solltest)|(?:können|müssen) sie|für dich|ich (?:brauche|benötige)
  `,
  speaker: words`ich|mich`,
  illustrates: words`beispiel\w*|z\. ?b\.|sieht .* aus|format|syntax`,
  concludes: words`
    fertig|erledigt|abgeschlossen|behoben|grün|bestanden|erfolgreich|umgesetzt|implementiert|funktioniert
    kann (?:ich )?.*nicht|werde .*nicht|blockiert
  `,
};
