import type { Language } from "./table.ts";

export const german: Language = {
  recognisedBy:
    /\b(?:ich|der|die|das|den|dem|und|ist|sind|nicht|jetzt|nun|mit|eine?|zu|du|sie|mir|mich|bitte)\b|[äöüß]/g,
  lists: {
    WORK: `prüfe/überprüfe/schaue/lese/suche/untersuche/teste/starte/führe/fahre/mache/beginne/fange/setze/passe/ändere,
      behebe/ergänze/füge/schreibe/erstelle/lege/baue/entferne/lösche/ersetze/öffne/versuche/kümmere/erledige/*iere`,
  },
  cues: {
    step: `ich werde, werde ich, ich WORK, WORK ich, ich sehe mir, lass mich/uns, ich muss noch/zuerst, schauen wir,
      ; weiter mit, ^ einen moment`,
    hint: "^ nun/jetzt zu/zum/zur, ^ als nächstes kommt/kommen",
    notWork: "ich (*) (*) (*) nicht/nichts/kein*/nie, ^ … merken/beachten/erklären/zusammenfassen/lassen/belassen",
    now: "jetzt/nun/währenddessen/inzwischen, lass mich",
    condition:
      "wenn/falls/sofern/nachdem/sollte/ansonsten, ^ danach, ^ dann werde/mache/starte/fahre, ; dann WORK ich fort/weiter",
    purpose: "ob/warum/damit/um/weil",
    event: "sobald",
    later: "später/morgen/künftig/zukünftig/immer, in zukunft, ab jetzt/sofort, nächste* mal/woche",
    exit: "aufhören/schluss, höre hier auf",
    example: "beispiel*/format",
    request: `bitte bestätige*/gib/sag/wähle, sag/gib/schick/nenn mir, sobald/nachdem/bis du/sie, ich brauche/benötige,
      deine*/ihre* freigabe/bestätigung/zustimmung/entscheidung/antwort`,
    decision: "fortfahren/weitermachen/weiter/anfangen/beginnen/darf/welche*/oder",
    mainWork: "deployen/ausführen/umsetzen/beheben/veröffentlichen",
    offer: "falls/wenn du/sie, bei bedarf, möchtest/willst du, möchten sie, soll ich … auch/noch, sag bescheid",
    you: "du/dir/dich/dein*/ihnen, soll/darf ich",
    wait: "ich warte, warte ich, melde (ich) mich",
    busy: "läuft/laufen noch, im hintergrund",
    done: "fertig/erledigt/abgeschlossen/behoben/grün/bestanden/erfolgreich/umgesetzt/implementiert",
    unfinished: "noch nicht, bisher/schritt/löschen/löscht/produktion*",
  },
};

export const spanish: Language = {
  recognisedBy: /\b(?:el|la|los|las|del?|que|y|en|una?|con|para|por|es|se|lo|ahora|voy|si|ya)\b|[áéíóúñ¿¡]/g,
  lists: {
    WORK: `reviso/compruebo/verifico/ejecuto/corrijo/arreglo/actualizo/añado/agrego/escribo/leo/busco/pruebo/aplico,
      implemento/modifico/elimino/ajusto/instalo/migro/toca/sigo`,
  },
  cues: {
    step: `voy/vamos/procedo/paso a, déjame/dejame/permíteme/veamos, ahora/primero (lo/la/los/las) WORK, WORK ahora/enseguida,
      revisaré/ejecutaré/actualizaré/probaré/seguiré/continuaré/corregiré/añadiré/comprobaré/haré,
      ; continúo/sigo/empiezo con/por, necesito/debo revisar/leer/ver/actualizar, tengo que revisar/leer/actualizar`,
    hint: "^ revisando/continuando/ejecutando/comprobando/actualizando, ^ WORK el/la/los/las/un*",
    describes: "es/son/está/se/*ó, ; el/la",
    notWork: "no/nunca (lo/la) voy/*ré, ^ … en cuenta, ^ … explicar*/resumir*/dejar*/aclarar*/ser",
    now: "ahora/mientras/déjame/enseguida",
    condition: "si/cuando, ^ luego/después/entonces",
    purpose: "ver/comprobar/verificar/revisar si, para/porque",
    event: "en cuanto, una vez que, cuando termine*/acabe*",
    later: "mañana/siempre, más tarde/adelante, próxima vez, en adelante, a partir de ahora, en el futuro",
    exit: "detenerme, parar/terminar aquí",
    example: "ejemplo/formato",
    question: "¿*",
    request: `confirma/confírma*/pásame/envíame/indícame, dime qué/cuál/cuándo, necesito que/tu/acceso,
      tu/tus confirmación/aprobación/permiso/respuesta/indicaciones, cuando/cuanto/si (me/lo) confirmes/confirmas/apruebes/digas`,
    decision: "continú*/continuar/sigo/siga/procedo/proceda/cuál/prefieres/puedo/o",
    mainWork: "despliegue/ejecute/implemente/corrija/publique",
    offer: "si quieres/necesitas/prefieres/deseas, quieres que, te gustaría, algo más, cuando quieras",
    you: "tú/tu/tus/te/ti/usted/puedes/quieres",
    wait: "esperando/esperaré/avisaré, a esperar, a la espera, te aviso",
    busy: "en segundo plano, en curso",
    done: "listo*/lista*/hecho/completad*/terminad*/corregid*/resuelt*/implementad*/pasan",
    unfinished: "todavía/aún/falta*/paso/borra*/producción",
  },
};
