import { type Grammar, phrases } from "./grammar.ts";

const SOON = String.raw`이제|다음(?:으로|은)|먼저|우선|지금|바로|이어서|계속|그럼|마지막으로|그 ?동안|그 ?사이`;
const END = String.raw`[.!…:~]*$`;
const WILL = String.raw`(?:겠(?:습니다|어요|다)|[할볼릴칠줄갈을둘길들울걸꿀쓸낼열킬펼될]게요?)`;
const WORKS = String.raw`(?:확인|수정|실행|추가|구현|업데이트|작성|진행|시작|조사|검토|검색|적용|분석|테스트|커밋|정리|재시도|제거|변경)`;

export const korean: Grammar = {
  // A syllable weighs as much as a word, so English terms in a Korean sentence do not outvote it.
  commonWords: /[\uac00-\ud7a3]/g,
  asks: phrases`
    (?:까요|나요|습니까|인가요|은가요|시겠어요|래요)${END}|주(?:세요|십시오|시겠|시기|셔야)|부탁(?:드|합)|주시면|주시는 ?대로
    (?:승인|허락|동의|확인|선택|결정)(?:하시면|되면|해 ?주)|(?:승인|허락|답변|회신|지시|결정)[을를이가] ?(?:기다|필요|받)|괜찮으시?(?:다)?면
  `,
  waits: phrases`기다리(?:겠|고|는 중)|기다릴|기다립|대기|백그라운드(?:에서|로).*(?:중|있습|했습)|아직.*중입니다|(?:끝나|완료되|도착하|나오|오)(?:면|는 ?대로)|알림[이을]`,
  offers: phrases`필요하(?:시)?(?:다)?면|원하시|있으시?면|언제든|드릴 수|추천|권장|제안`,
  idioms: new RegExp(
    phrases`
      (?:알|모르|않|좋|되|두|멈추|마치|남기|삼가|(?:기억|명심|유의|주의|참고|중단|종료|유지|마무리|설명|요약|여기까지|안) ?(?:하|해 ?두|드리|해 ?드리)(?:도록 하)?|말씀드리|있)겠(?:습니다|어요|다)
      (?:않을|둘|멈출|마칠|(?:기억|명심|유의|주의|참고|중단|유지|여기까지|안) ?할)게요?
    `,
    "g",
  ),
  promises: phrases`${WILL}(?![가-힣])|(?:봅시다|합시다|보자|하자|보죠|려고 합니다)${END}|잠시만|(?:넘어갑|살펴봅|해 ?봅)니다|차례입니다`,
  hints: phrases`(?:${SOON}).*(?:${WORKS}(?:합니다|해야 합니다|할 예정입니다|할 것입니다)|고칩니다|돌립니다|읽습니다)${END}|${WORKS}(?:하는)? ?중(?:입니다)?${END}|${WORKS}합니다(?:…|\.\.\.)`,
  describes: phrases`(?<!다음|[하되있없않])[은는가] |(?:[트램션템일인]|_)이 |자동|[하되으]면|때|마다|대신`,
  conditions: phrases`[하되으시나다오리이]면[ ,]|경우|는 ?대로|(?:승인|완료) ?후`,
  defers: phrases`앞으로|다음(?:부터|번|에는| ?주)|다음에 |나중에|추후|내일|향후|이제부터는|항상`,
  immediate: phrases`${SOON}|동안`,
  inquires: phrases`확인|살펴|조사|찾아`,
  addresses: phrases`세요|십시오|시겠|[할될릴을]까요|하시|괜찮|어느|어떤|되나요`,
  advises: phrases`세요|하시면|방법`,
  speaker: phrases`${WILL}`,
  illustrates: phrases`예시|예를|예:|형식|같습니다`,
  concludes: phrases`완료|[했됐었았쳤]습니다|통과|성공|끝났|수 없|않겠`,
};
