import { type Grammar, phrases, words } from "./grammar.ts";

const OPENING = phrases`
  (?:^|[,;:—–] ?|así que )¡?(?:(?:y|ahora|ya|primero|luego|después|mismo|a continuación|mientras tanto),? ){0,3}
`.source;
const PRONOUN = String.raw`(?:(?:me|te|lo|la|los|las|le) )?`;
const WORKS = phrases`
  reviso|compruebo|verifico|ejecuto|corrijo|arreglo|actualizo|añado|agrego|creo(?! que)|escribo|leo|busco|miro|abro
  pruebo|lanzo|aplico|implemento|modifico|elimino|borro|ajusto|edito|instalo|analizo|investigo|hago|corro|migro|muevo
  subo|reintento|adapto|cambio|toca
`.source;
const WILL = String.raw`(?:voy|vamos|procedo|paso|vuelvo|me dispongo) a|\w{2,}[aei]ré|(?:ha|pond|tend|volve)ré`;

export const spanish: Grammar = {
  commonWords: new RegExp(
    words`el|la|los|las|de|del|que|y|en|un|una|con|para|por|es|se|lo|ahora|voy|si|ya|al|\w+[ae]ndo|\w*[áéíóúñ]\w*|[¿¡]`,
    "g",
  ),
  asks: words`
    ¿|por favor|conf[ií]rma(?:me|lo)|(?:^|, )(?:confirm[ae]|responde|elige)
    (?:dime|dígame|indícame|avísame)(?! si (?:necesitas|quieres (?:algo|más|que)|hay))|envíame|pásame|mándame
    dame (?:el|la|los|las|tu)
    (?:tu|su) (?:confirmación|aprobación|visto bueno|permiso|autorización|respuesta|decisión|ok)|necesito que
    (?:cuando|en cuanto|una vez que|hasta que|si) (?:me |lo |la )*(?:confirm[ae]s?|apruebes|apruebas|digas|des|das
      indiques|envíes|pases|autorices|elijas|tengas|est[aá]s de acuerdo|parece bien)|si te parece
  `,
  waits: words`
    espero (?:a|al|el|la|los)|esperaré|esperando|a esperar|a la espera|en espera|quedo (?:atento|pendiente)
    (?:ejecut[aá]ndo(?:se)?|corriendo|ejecuta|sigue|corre|lanzado|está)\b.*en segundo plano|en curso|avisaré|te aviso
    en cuanto(?! a)|cuando (?:termine|acabe|finalice)n?
  `,
  offers: words`
    si (?:lo |te |le )?(?:quiere|necesita|prefiere|desea|interesa|gusta)s?|cuando (?:quieras|gustes)
    si (?:hace falta|es necesario)|avísame|dime|házmelo saber|no dudes?|con gusto|también puedo|recomiendo|sugiero
    propongo|propuesta
  `,
  idioms: new RegExp(
    words`
      (?:no|nunca|tampoco) ${PRONOUN}(?:${WILL}|${WORKS}|continúo|sigo|necesito|tengo que)|^.*\ben cuenta\b.*
      (?:voy a|déjame|permíteme|tengo que|debo|necesito) (?:admitir|decir|reconocer|señalar|advertir|mencionar|saber
        preguntar|dejar|parar|detenerme|ser|explicar|resumir|recordar|aclarar|evitar|mantener)\w*
      (?:deja|para|detend|recorda|se|esta|evita|mantend|respeta)ré
      (?:prepa|sepa|compa|repa|decla|mi|ti|gene|conside|recupe|libe|ace?le|alte|enume|reti|ite|supe)ré|sigo sin
    `,
    "g",
  ),
  promises: words`
    ${WILL}|déjame|déjeme|permíteme|permítame|veamos|revisemos|empecemos|comencemos|sigamos|continuemos|pasemos
    probemos|ejecutemos|comprobemos|manos a la obra
    (?:ahora|primero|a continuación|enseguida|luego),? (?:mismo )?${PRONOUN}(?:${WORKS})
    (?:${WORKS}) (?:ahora|enseguida|ya mismo)
    ${OPENING}(?:continúo|sigo|prosigo|procedo|empiezo|comienzo|retomo|me pongo|voy con|vamos con|paso al
      (?:dame )?un (?:momento|segundo)(?=[.,…]| mientras))
    (?:necesito|tengo que|debo|me falta|me queda) \w+[aei]r(?:l[oa]s?)?|estoy (?!esperando)\w+[ae]ndo
  `,
  hints: words`
    ${OPENING}(?:\w{3,}(?:ando|iendo)|leyendo)|${OPENING}${PRONOUN}(?!cambio|arreglo)(?:${WORKS})
    ^ahora,? (?:a \w+[aei]r|(?:el|la|los|las) \w+\.?$)|es hora de
  `,
  describes: words`
    (?<!\b(?:para|que|si|porque)\b.*)(?:es|son|está|están|se|fue|funciona|evita|\w{3,}(?:ó|aron|rá|rán))
    ^(?:cuando|comando)
  `,
  conditions: words`si|cuando|una vez|en caso de|tan pronto|de lo contrario|dijo|decía`,
  defers: words`
    ^(?:luego|después|entonces)|después de que|necesito (?:el|la|los|las|una?|acceso) .* y|más (?:tarde|adelante)
    mañana|próxima (?:vez|semana|sesión)|a partir de ahora|de ahora en adelante|en el futuro|en adelante|siempre
    una vez que|cuando (?:\w+ ){0,3}(?:esté|estén|haya|pase|pasen|termine)
    (?<!(?:ver|comprobar|verificar|revisar|compruebo|reviso|veamos|mirar) )si
  `,
  immediate: words`ahora|mientras|a continuación|primero|déjame|enseguida`,
  inquires: words`revis\w+|compr(?:ob|ueb)\w+|verific\w+|investig\w+|veamos|ver|mirar`,
  addresses: words`
    tú|tus?|te|ti|usted|puedes|debes|quieres?|prefieres?|deseas?|parece|debo|puedo|procedo\?|continúo\?|sigo\?
    de acuerdo
  `,
  advises: words`puedes|debes|tienes que|para ti|necesito (?:el|la|los|las|una?|acceso)`,
  speaker: words`voy|\w+ré|déjame`,
  illustrates: words`ejemplo|formato|sintaxis|así|aspecto`,
  concludes: words`
    list[oa]s?|hecho|(?:completad|terminad|corregid|solucionad|resuelt|implementad|arreglad|bloquead)[oa]s?|pasan
    en verde|funciona|no (?:puedo|pude|voy a)
  `,
};
