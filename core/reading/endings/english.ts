import { type Grammar, phrases, words } from "./grammar.ts";

const ADVERBS = phrases`
  (?:(?:now|just|also|first|then|next|still|simply|quickly|actually|really|probably|therefore) )*
`.source;
const WILL = String.raw`(?:i'll|i ${ADVERBS}(?:will|shall)|(?:i'm|i am) ${ADVERBS}(?:going to|gonna|about to))`;
const OPENING = phrases`
  (?:^|[,;:—–] ?| - )(?:(?:ok|okay|alright|right|good|great|so|and|but|now|next|first|then|finally|still|just),? )*
`.source;
const EDITS = phrases`
  update|add|fix|implement|wire|refactor|remove|write|rewrite|create|rename|patch|port|extract|replace|handle|migrate
`.source;
/** Stems of the verbs of work. A bare "I'll" needs one, since "I'll miss this" and "I'll use tabs" announce nothing. */
const STEMS = `
  add address adjust align amend analy[sz] annotat append apply assess attach attempt audit backfill begin benchmark
  bisect bring build bump bundl cach calculat call captur carry chang check cherry-pick clean clear clon collect
  comb combin comment commit compar compil complet comput configur confirm connect consolidat continu convert copy
  correct count cover creat cross-check curl cut debug defin delegat delet deploy determin diagnos diff dig disabl
  dispatch div do document double-check download draft drop dump edit eliminat enabl ensur evaluat examin execut
  experiment explor export expos extend extract fetch figur fill find finish fix focus format gather generat get go
  grab grep guard handl harden hit hook hunt identify implement import includ increas initiali[sz] initiat inlin
  insert inspect install instrument integrat introduc investigat invok isolat jump kick kill launch lint list load
  locat log look lower mak map mark measur merg migrat mock modify mov narrow open optimi[sz] overwrit packag pag
  pars patch peek perform pick pin pip plug poke port prepar print prob proceed process produc profil provision
  publish pull push put query rais read rebas redo reduc refactor register remov renam reorder reorgani[sz] repair
  repeat replac reproduc reset resolv restor restructur resum revert review revis revisit rework roll run sav
  scaffold scan search seed send separat serializ set shift simplify simulat skim sort spawn spin split stag start
  stash stub study surfac swap sweep switch sync tackl tag tail tak test tidy tighten trac track translat trigger
  trim try turn tweak undo unify updat upgrad upload validat verify view walk wir work wrap writ
`;
const STEM = `(?:re-?)?(?:${STEMS.trim().split(/\s+/).join("|")})`;
const WORK = `${STEM}e?`;
const WORKING = `${STEM}[bgmnpt]?ing`;
const SUBORDINATE = phrases`
  that|which|because|since|if|whether|why|how|what|where|while|so|to (?:see|check|confirm|verify|ensure|make sure)
`.source;
const LINK = phrases`
  \w+ing|\w+ly|and|or|but|then|all|both|just|only|up|out|off|down|back|over|to|in|into|on|onto|at|by|of|for|from|with
  without|via|as|about|after|before|across|against|around|through|inside|under|between|behind|within|now|next|first
  than
`.source;
const SETTLES = phrases`
  done|ready|green|back|in|up|over|available
  (?:finish|complet|pass|land|arriv|return|report|end|exit|succeed|fail|merg|reset|come|clear)(?:e?s|e|ed)?
`.source;

export const english: Grammar = {
  commonWords: new RegExp(
    words`the|i|i'll|i'm|is|are|to|and|it|of|you|now|let|let's|that|this|with|for|will|on|next|please|\w{3,}ing`,
    "g",
  ),
  asks: words`
    (?<!you(?:'d)? (?:\w+ )?)please(?! (?:note|be aware|let me know if|feel free|don't hesitate|reach out))
    ^(?:so |or |and )?(?:should|shall|may|can|do) (?:i|we)|^(?:do|would|could|can|will|are) you|^want me to
    ^ok(?:ay)? to
    (?:let me know|tell me|lmk) (?:which|what(?! you think)|whether|how you|where|when|once|your|the|before|to)
    ${OPENING}(?:confirm|approve|reply|paste|choose|send (?:me|it|over)|give me (?:the|your)|tell me(?! if)
      pick (?:one|an?))
    ^(?:just )?(?:say|send|give|share|provide|run|set|add|put|drop|log|sign|type|grant|export|restart|upload|plug
      point|ping|answer|enable|connect|open|fill|get|fix|merge|review|try)\b(?!:).* (?:and|then|so) (?:then )?(?:i'll
      i will|i can|we'll|we can)
    (?:need|needs|require|requires|await|awaiting|waiting (?:for|on)|wait for|pending|with|on|after|without|until|have
      get) (?:your|an? explicit) (?:\w+ )?(?:approval|confirmation|go|go-ahead|ok|okay|sign-off|permission|consent
      decision|answer|reply|response|input|call|word|signal|instructions?|green light|review)
    (?<!(?:thanks for|thank you for|got|per|received|given) )your (?:approval|confirmation|go-ahead|sign-off
      permission|consent|green light)|^(?:but )?only (?:after|once|if|when)
    (?:pending|awaiting|once|upon|after|if|when|until|for) (?:approv(?:al|ed)|confirm(?:ation|ed)|sign-off)
    (?:need|want|like|waiting for|wait for) you to|need .* from you|your call|up to you|(?:stop|correct|interrupt) me
    ^(?:type|press|hit|enter|click|say|answer)\b.* (?:to|if|when)|any objections?
    (?:check|confirm|clarify|verify) (?:\w+ )?with you|ask you
    (?:once|(?<!(?:verify|check|see|test) .*)(?:when|after)|as soon as|until|unless|provided|assuming
      the moment) you(?:'ve|'re)?
    if (?:you (?:confirm|approve|agree|send|give|share|provide|paste)
      (?:that's|that is|this is|you're|it's) (?:ok|okay|fine|alright|good)|(?:that|this) (?:works for|sounds|looks))
  `,
  waits: words`
    (?:${WILL}|let me|let's|i need to|i have to) ${ADVERBS}(?:wait|hold|stand by|be notified|get notified|be pinged)
    (?:${OPENING}|i'm |i am |we're )${ADVERBS}(?:waiting|awaiting|standing by)
    (?:running|runs|working|started|launched|spawned|dispatched|continues|building|kicked off)\b.*\bin the background
    still (?:running|in progress|building|pending|going|queued)
    (?:is|are) (?:now )?(?:underway|in flight|in progress|queued)
    (?:notify|ping|wake|alert) me|report back (?:when|once|as soon|after)|keep you (?:posted|updated)|check back
    (?:once|when|as soon as|until) (?:it|they|that|ci|the|both|all|those|results)\b[^,]{0,50}\b(?:finish(?:es|ed)?
      completes?|done|reports? back|comes? (?:back|in)|lands?|arrives?)
  `,
  offers: words`
    let me know|lmk|feel free|happy to|glad to|say the word|just (?:say|ask|shout|tell)|ping me|reach out|on request
    (?:if|whenever|should|in case) you|if (?:needed|necessary|desired|wanted|helpful|useful|so|not|yes)|anything else
    i (?:can|could) (?:also|next)|i'd (?:suggest|recommend)|i (?:suggest|recommend|propose)|proposed|proposal
  `,
  idioms: new RegExp(
    words`
      (?:${WILL}|let me|let's|we'll|i should|i need to|i have to|i must
        i want to) ${ADVERBS}(?:(?:have|need) to )?(?:not|never|go with|get out
        try (?:not|to (?:be|remember|keep|avoid))|make (?:a note|sure (?:not|to))|take (?:note|your|the blame)
        follow (?:that|your|this|those)|no longer|do (?:nothing|no|better|my best)|make no|take no|leave
        (?:stop|pause)(?! (?:the|it|that)\b(?! work| task))|end|refrain|avoid|decline|defer|skip|stay|stick|remember
        bear|note|mention|admit|confess|say|stress|emphasi[sz]e|flag|warn|point out|assume|trust|respect|spare|let you
        hand (?:it|this|over|back|off)|call (?:it|this|that)|consider (?:it|this|that)|wrap (?:it )?up|sign off
        be (?:here|around|honest|brief|clear|frank|direct|upfront|available|ready|more)|take (?:that|this|it) as
        keep (?!going|working|digging|\w+ing\b)|add that\b(?= \w+ (?:is|was|are))|explain|clarify|summari[sz]e|sum up
        recap|rephrase|answer|outline|describe|illustrate|show you|give you|tell you|walk (?:you )?through
        break (?:it|this|that) down|put it (?:this|another)|see you|hope|apologi[sz]e|thank|acknowledge|reiterate
        repeat that|highlight|caution|remind|reassure|assure|suggest|recommend|offer|close by|finish by saying
        correct (?:myself|the record)|put (?:it|that) (?:simply|plainly|differently)
        need (?!to\b)\w+)
      (?:running|bumping) (?:into|out)|working (?:from|under)|(?:going|leaving) (?:with|by)|making no|taking no
      signing off|doing (?:nothing|well|fine)|getting (?:an?|\d+)
      looking (?:good|great|forward)
      (?:working|running|building) (?:as|fine|well|correctly|again|now|cleanly|smoothly|great)
    `,
    "g",
  ),
  promises: words`
    (?:${WILL}|let's|let us|(?:i'm|i am) ${ADVERBS}ready to(?=.* now)
      now i'm ready to) ${ADVERBS}(?:\w+ly )?(?:(?:have|need|want) to )?(?:${WORK}
      (?!be |have |need )\w+ (?:the|an?|_) [^,]* to ${WORK}|\w+ (?:it|them) and (?:${WORK}|see)|see(?! you)|keep|stop
      have a look|give (?:it|that) a|use\b.*\b(?:to \w+|instead(?! of)))
    let me|lemme|allow me to|(?:now|next|first),? (?:${WILL}|let's)|i(?:'ll| will) (?:now|first|next)
    (?:${WILL}|let's)\b.*\b(?:now|next|first|right away)(?=[.!:…]*$)
    (?:now|next|first|then),? we(?:'ll| will| need to| have to)|we'll (?:now|start|begin)
    we(?:'re| are) going to ${WORK}|i (?:have|am) [^,]* and will ${ADVERBS}${WORK}
    i ${ADVERBS}(?:need to|have to|ought to|plan to|intend to|should(?! have| be)|must) ${ADVERBS}(?:${WORK}|see
      understand|use|know how)|i've got to|i'd better
    (?:now|next|first),? i (?:(?:want to|can) )?${WORK}|^(?:now that|before) [^,]*, i (?:can|want to) (?:${WORK}|see)
    my next (?:step|move|task|action) (?:is|will be)
    (?:now|next),? (?:i'm|i am) ${WORKING}
    (?:i'm|i am) (?:now ${WORKING}|${WORKING}(?=.*\b(?:now|next)[.!:…]*$)|on it|continuing|proceeding|resuming)
    ${OPENING}(?:time (?:to ${WORK}|for (?:the|step|phase))|on ?to (?:the|step|phase|part|task|batch|_)|onwards?
      (?:going to|gonna|about to) ${WORK}|on it|will ${WORK}(?=.* now)|will now)
    ${OPENING}(?:(?:one|a|give me a|give me one) (?:moment|sec|second|minute)|hang on|hold on|bear with me)(?= while
      \sas| to ${WORK}|[.!…,]|$)
  `,
  hints: words`
    (?:^|(?<=^.{1,24}): |[;—–] ?| - |, (?=(?:so|now) ))(?:(?:ok|okay|alright|good|great|so|and|now|next|first|then
        finally|still|just),? )*${WORKING}(?![:,])
    (?:i'm|i am) ${ADVERBS}${WORKING}
    (?:\w+,|\w+ and) (?:continuing|proceeding|moving on|resuming|retrying|rerunning|starting)
    ${OPENING}\w{3,}ing (?:the|it|that|them|those|_)\b.* (?:now|next)(?=[.!…]*$)
    ^(?:\w+, )?(?:now (?:${EDITS})|(?:now|next),? (?:to ${WORK}|for the|(?:step|phase|part|task) \w+|the \w+\.?$))
    ^(?:next up|up next|next)(?::|,| is) (?!review|merge|deploy|restart|publish|release|try|open|test it)
    (?:is|are) (?:up )?next(?=\.?$)
    ${OPENING}(?:need to|gotta) (?:${WORK}|see)|^will (?:continue|proceed|resume|retry)
    ${OPENING}(?:back to|(?:the )?next step(?: is to|:) (?:${EDITS}))
  `,
  describes: words`
    (?<!\b(?:${SUBORDINATE})\b.*)(?:(?:is|are)(?! (?:up )?next)(?<!(?:up|next|step) is)|was|were|isn't|has|had
      (?<=\w )will|would|won't|should|can|can't|could|may|might|does|doesn't|did|didn't|takes|took|gives|gave|shows
      makes|made|means|requires|needs|lets|keeps|leaves|avoids|(?:only|also|always|never|still) \w+s|works|passes
      fails|returns|causes|throws|prints|produces|yields|reveals|helps|happens|uses|breaks|broke|succeeds|remains
      stays|looks|seems)
    (?<!\b(?:${SUBORDINATE}|and|then)\b.*)(?<=\w )(?<!\b(?:to|now|next),? )(?!(?:${LINK}|${SUBORDINATE}) )\w+ (?:the
      an?|no|nothing|everything)
    (?<!\b(?:to|${SUBORDINATE})\b.*)(?<!(?:the|an?|\wing|with|of|for|on|as) )(?<=\w )\w{3,}ed(?=[.!]|$| \w+ly| without
      \s\d| (?:it|this|that|them)\b)
    (?<=\w), (?:so )?(?:the|it|it's|there|there's|this|we|i|i'd|everything|nothing|all|no)(?! ?'ll)
  `,
  conditions: words`
    ${OPENING}(?:if|when|whenever|once|unless|should|in case|as soon as|until|otherwise
      after (?:the|it|ci)\b.*\b(?:${SETTLES}))
    (?:said|says|wrote|replied|ends? with|ended with|such as|phrases? like|e\.g\.)|(?:or|whether|doubt)(?= $)
  `,
  defers: words`
    ^(?:and )?(?:then|after that|afterwards|at that point|from there|in that case)
    later|going forward|moving forward|tomorrow|tonight|next (?:time|week|session|sprint|release)|from now on
    from here on|in (?:the )?future|henceforth|always
    (?:before|after|on|for) (?:every|each) (?:commit|push|change|edit)|(?:every|each) time|eventually|at some point
    another (?:time|day)
    in an? (?:follow-up|separate|later|future) (?:pr|session|pull request|ticket)|on (?:mon|tues|wednes|thurs|fri)day
    in (?:about )?(?:\d+|an?|a few) (?:minutes|hours?|days?)
    (?:whichever|whatever|what|as|while|before) you(?! \w+ed| said)|as (?:they|needed|it comes)
    (?<=\w )(?:then|afterwards?|accordingly|after that)(?=[.!]*$)|^(?:duly )?noted
    at (?:that (?:time|point)|\d+(?::\d\d| ?[ap]m))|sometime|some day|on completion
    (?<!\b(?:sure|so|that|whether|why|what|how|case|handle|let me
        now)\b.*)(?:(?<!\b(?:see|check|checking|verify|test|out|confirm)\b.*)if|when|upon|after(?! _))
    once (?!more|again)\w+|as soon as|only (?:if|when|after)|unless|whenever
    (?<!(?:see|check|verify|test|out|happens) )(?:when|if|after) (?:it|it's|they|they're|that|that's|ci|the|anything
      something)\b[^,]{0,40}\b(?:${SETTLES}|again|recurs)(?=[.!,]|$)
  `,
  immediate: words`now|meanwhile|meantime|while|next|first|let me|let's|right away`,
  inquires: words`
    (?:let me|let's|i'll|i need to) ${ADVERBS}(?:check|look|see|find out|verify|investigate|search|grep|read|inspect
      dig|trace|take a look)|^checking
  `,
  addresses: words`
    (?<!as )you|you'll|you're|you'd|your|yours|yourself|(?:should|shall|can|may|do) (?:i|we)
    (?:want|prefer|ok|okay|alright|proceed|continue|go ahead|good|right|ready|which|thoughts|safe|intended|sure
      agreed?|objections?)(?=.*\?)
  `,
  advises: words`
    you(?:'ll)? (?:can|could|should|need|must|may|have to)|for you|i (?:still |just |only )?need (?!to)\w+
    ^(?:first,? |then,? |just )?(?:run|open|install|copy|go to|sign|log|set|restart|add|put|create|export|grant|merge
      review|enable|upload|check)(?= (?:the|an?|your|in|it|_))|^to \w+[^,]*, (?!i|let|we)\w+
  `,
  speaker: words`i'll|i will|i'm|let me`,
  illustrates: words`
    example|e\.g\.|for instance|looks? like|like (?:this|so)|such as|format|syntax|sample|schema|shape|template
    emit(?:s|ted)|produce[sd]|contain(?:s|ed)|was
  `,
  concludes: words`
    ^(?:yes|yep|no|nope|confirmed)|looks (?:good|fine|correct)
    (?<!(?:not|n't|be|should|to|will) (?:yet )?)(?:done|completed?|finished|fixed|resolved|implemented|committed
      pushed|merged|deployed|ready|green|pass(?:es|ed|ing)?|succeed(?:s|ed)|successful(?:ly)?|works|verified|all set)
    ^(?:i |i've |i have )?(?:added|updated|removed|created|renamed|replaced|changed|wrote|saved|moved)
    that's (?:all|it|everything)|up to date|no (?:changes|errors|issues|findings)
    nothing (?:else|more|left|to|further)|i (?:can't|cannot|won't|will not|couldn't|don't have)|unable to|not able to
    blocked|stop(?:ping)? here|giving up
  `,
};
