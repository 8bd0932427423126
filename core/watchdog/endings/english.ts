import { type Grammar, words } from "./grammar.ts";

const ADVERBS = String.raw`(?:(?:now|just|also|first|then|next|still|simply|quickly|actually|really|probably|therefore) ){0,3}`;
const WILL = String.raw`(?:i'll|i ${ADVERBS}(?:will|shall)|(?:i'm|i am) ${ADVERBS}(?:going to|gonna|about to))`;
const OPENING = String.raw`(?:^|[,;:—–] ?| - )(?:(?:ok|okay|alright|right|good|great|so|and|but|now|next|first|then|finally|still|just),? ){0,3}`;
const EDITS = String.raw`update|add|fix|implement|wire|refactor|remove|write|rewrite|create|rename|patch|port|extract|replace|handle|migrate`;
const WORKING = String.raw`(?:re-?)?(?:continu|proceed|resum|start|beginn|mov|runn|try|check|look|read|search|grepp|scann|inspect|examin|investigat|digg|div|trac|review|verify|validat|confirm|test|fix|patch|updat|add|writ|creat|implement|apply|edit|remov|delet|renam|refactor|build|compil|install|fetch|pull|push|committ|open|load|switch|wir|port|migrat|convert|generat|clean|revert|kick|pick|gett|sett|putt|tak|mak|do|go|work|tackl|process|analy[sz]|debugg|execut|launch|deploy|bas|merg|bump|adjust|replac|swapp|extract|splitt|finish|draft|carry|turn|jump|hook|roll|dropp|kill|spinn|queu|stag|clon|download|copy|correct|address|resolv|explor|gather|collect|prepar|produc|lint|profil|compar|double-check|scaffold)ing`;
const SETTLES = String.raw`done|ready|green|back|in|up|over|available|(?:finish|complet|pass|land|arriv|return|report|end|exit|succeed|fail|merg|reset|come|clear)(?:e?s|e|ed)?`;

export const english: Grammar = {
  commonWords: new RegExp(
    words`the|i|i'll|i'm|is|are|to|and|it|of|you|now|let|let's|that|this|with|for|will|on|next|please|\w{3,}ing`,
    "g",
  ),
  asks: words`
    (?<!you(?:'d)? (?:\w+ )?)please(?! (?:note|be aware|let me know if|feel free|don't hesitate|reach out))
    ^(?:so |or |and )?(?:should|shall|may|can|do) (?:i|we)|^(?:do|would|could|can|will|are) you|^want me to|^ok(?:ay)? to
    (?:let me know|tell me|lmk) (?:which|what(?! you think)|whether|how you|where|when|once|your|the|before|to)
    ${OPENING}(?:confirm|approve|reply|paste|choose|send (?:me|it|over)|give me (?:the|your)|tell me(?! if)|pick (?:one|an?))
    ^(?:just )?(?:say|send|give|share|provide|run|set|add|put|drop|log|sign|type|grant|export|restart|upload|plug|point|ping|answer|enable|connect|open|fill|get|fix|merge|review|try)\b(?!:).* (?:and|then|so) (?:then )?(?:i'll|i will|i can|we'll|we can)
    (?:need|needs|require|requires|await|awaiting|waiting (?:for|on)|wait for|pending|with|on|after|without|until|have|get) (?:your|an? explicit) (?:\w+ )?(?:approval|confirmation|go|go-ahead|ok|okay|sign-off|permission|consent|decision|answer|reply|response|input|call|word|signal|instructions?|green light|review)
    (?:pending|awaiting|once|upon|after|if|when|until|for) (?:approv(?:al|ed)|confirm(?:ation|ed)|sign-off)
    (?:need|want|like|waiting for|wait for) you to|need .* from you|your call|up to you
    (?:once|when|after|as soon as|until|unless|provided|assuming|the moment) you(?:'ve|'re)?
    if (?:you (?:confirm|approve|agree|send|give|share|provide|paste)|(?:that's|that is|this is|you're|it's) (?:ok|okay|fine|alright|good)|(?:that|this) (?:works for|sounds|looks))
  `,
  waits: words`
    (?:${WILL}|let me|let's|i need to|i have to) ${ADVERBS}(?:wait|hold|stand by|be notified|get notified|be pinged)
    (?:${OPENING}|i'm |i am |we're )${ADVERBS}(?:waiting|awaiting|standing by)
    (?:running|runs|working|started|launched|spawned|dispatched|continues|building|kicked off)\b.*\bin the background
    still (?:running|in progress|building|pending|going|queued)|(?:is|are) (?:now )?(?:underway|in flight|in progress|queued)
    (?:notify|ping|wake|alert) me|report back (?:when|once|as soon|after)|keep you (?:posted|updated)|check back
    (?:once|when|as soon as|until) (?:it|they|that|ci|the|both|all|those|results)\b[^,]{0,50}\b(?:finish(?:es|ed)?|completes?|done|reports? back|comes? (?:back|in)|lands?|arrives?)
  `,
  offers: words`
    let me know|lmk|feel free|happy to|glad to|say the word|just (?:say|ask|shout|tell)|ping me|reach out|on request
    (?:if|whenever|should|in case) you|if (?:needed|necessary|desired|wanted|helpful|useful|so|not|yes)|anything else
    i (?:can|could) (?:also|next)|i'd (?:suggest|recommend)|i (?:suggest|recommend|propose)|proposed|proposal
  `,
  idioms: new RegExp(
    words`
      (?:${WILL}|let me|let's|we'll|i should|i need to|i have to|i must|i want to) ${ADVERBS}(?:not|never|no longer|do (?:nothing|no|better|my best)|make no|take no|leave|stop(?! the| it| that)|pause(?! the)|end|refrain|avoid|decline|defer|skip|stay|stick|remember|bear|note|mention|admit|confess|say|stress|emphasi[sz]e|flag|warn|point out|assume|trust|respect|spare|let you|hand (?:it|this|over|back|off)|call (?:it|this|that)|consider (?:it|this|that)|wrap (?:it )?up|sign off|be (?:here|around|honest|brief|clear|frank|direct|upfront|available|ready|more)|take (?:that|this|it) as|keep (?!going|working|digging|\w+ing\b)|add that\b(?= \w+ (?:is|was|are))|explain|clarify|summari[sz]e|sum up|recap|rephrase|answer|outline|describe|illustrate|show you|give you|tell you|walk (?:you )?through|break (?:it|this|that) down|put it (?:this|another)|see you|hope|need (?:your|an?|the|more|access|\w*credentials))
      (?:going|moving) forward|looking (?:good|great|forward)|(?:working|running|building) (?:as|fine|well|correctly|again|now|cleanly|smoothly|great)
    `,
    "g",
  ),
  promises: words`
    ${WILL}|let me|lemme|let's|let us|allow me to
    (?:now|next|first|then),? we(?:'ll| will| need to| have to)|we'll (?:now|start|begin)|we(?:'re| are) going to
    i ${ADVERBS}(?:need|have|ought|plan|intend) to|i've got to|i ${ADVERBS}(?:should|must) (?!have|be)\w+|i'd better
    (?:now|next|first),? i (?:want to|can|(?:${EDITS}|run|check|read|move|turn))
    (?:i'm|i am) ${ADVERBS}(?:${WORKING}|on it)|my next (?:step|move|task|action) (?:is|will be)
    ${OPENING}(?:time to|on ?to (?:the|step|phase|part|task|batch|_)|onwards?|going to|gonna|about to|on it|will (?:do (?:that|so|it) )?now)
    ${OPENING}(?:(?:one|a|give me a|give me one) (?:moment|sec|second|minute)|hang on|hold on|bear with me)(?= while| as|[.!…,]|$)
  `,
  hints: words`
    (?:^|[;:—–] ?| - |, (?=(?:so|now) ))(?:(?:ok|okay|alright|good|great|so|and|now|next|first|then|finally|still|just),? ){0,3}${WORKING}(?![:,])
    , (?:continuing|proceeding|moving on|resuming|retrying|rerunning|starting)|${OPENING}\w{3,}ing (?:the|it|that|them|those|_)\b.* (?:now|next)(?=[.!…]*$)
    ^(?:\w+, )?(?:now|next),? (?:${EDITS}|to \w+|for the|the [^,]{1,40}$)|^(?:next up|up next)|^next:
    ${OPENING}(?:need to|gotta|will) (?:${EDITS}|check|look|read|run|rerun|find|see|continue|proceed|retry|verify)
    ${OPENING}(?:back to|(?:the )?next step(?: is to|:) (?:${EDITS}))
  `,
  describes: words`
    (?<!\b(?:to|that|which|so|because|since|if|whether|why|how|what|where|while|as)\b.*)(?:is|are|was|were|isn't|has|had|will(?<=\w will)|would|won't|should|can|can't|could|may|might|does|doesn't|did|didn't|takes|took|gives|gave|shows|makes|made|means|requires|works|passes|fails|returns|causes|throws|prints|produces|yields|reveals|helps|happens|uses|breaks|broke|found|cut|succeeds|remains|stays|looks|seems|\w{3,}(?:s|ed) (?:the|an?|it|no|nothing|everything|\d+)|(?<!(?:the|an?|\wing|with|of|for|on) )\w{3,}ed(?=[.!]|$| \w+ly| without))
  `,
  conditions: words`
    ${OPENING}(?:if|when|whenever|once|unless|should|in case|as soon as|until|otherwise|after (?:the|it|ci)\b.*\b(?:${SETTLES}))
    (?:said|says|wrote|replied|ends? with|ended with|such as|phrases? like|e\.g\.)|or(?= $)|(?:whether|how|what|why|think|doubt|sure)(?= $)
  `,
  defers: words`
    later|tomorrow|tonight|next (?:time|week|session|sprint|release)|from now on|from here on|in (?:the )?future|henceforth|always|eventually|at some point|another (?:time|day)
    in an? (?:follow-up|separate|later|future) (?:pr|session|pull request|ticket)|on (?:mon|tues|wednes|thurs|fri)day|in (?:about )?(?:\d+|an?|a few) (?:minutes|hours?|days?)
    once (?!more|again)\w+|as soon as|only (?:if|when|after)|unless|whenever
    (?<!(?:see|check|verify|test|out|happens) )(?:when|if|after) (?:it|it's|they|they're|that|that's|ci|the|anything|something)\b[^,]{0,40}\b(?:${SETTLES}|again|recurs)(?=[.!,]|$)
  `,
  immediate: words`now|meanwhile|meantime|while|next|first|let me|let's|right away`,
  inquires: words`(?:let me|let's|i'll|i need to) ${ADVERBS}(?:check|look|see|find out|verify|investigate|search|grep|read|inspect|dig|trace|take a look)|^checking`,
  addresses: words`you|you'll|you're|you'd|your|yours|yourself|(?:should|shall|can|may|do) (?:i|we)|want|prefer|ok to|okay|proceed\?|sounds? good|ready|which one|thoughts|safe to`,
  advises: words`you(?:'ll)? (?:can|could|should|need|must|may|have to)|for you|^(?:first,? |then,? )?(?:run|open|install|copy|go to)|^to \w+ [^,]*,`,
  speaker: words`i|i'll|i'm|let me`,
  illustrates: words`example|e\.g\.|for instance|looks? like|like (?:this|so)|such as|format|syntax|sample|schema|shape|template|emit(?:s|ted)|produce[sd]|contain(?:s|ed)|was`,
  concludes: words`
    (?<!(?:not|n't|be) (?:yet )?)(?:done|completed?|finished|fixed|resolved|implemented|committed|pushed|merged|deployed|ready|green|pass(?:es|ed|ing)?|succeed(?:s|ed)|successful(?:ly)?|works|verified|all set)
    ^(?:i |i've |i have )?(?:added|updated|removed|created|renamed|replaced|changed|wrote|saved|moved)|that's (?:all|it|everything)|up to date|no (?:changes|errors|issues|findings)
    nothing (?:else|more|left|to|further)|i (?:can't|cannot|won't|will not|couldn't|don't have)|unable to|not able to|blocked|stop(?:ping)? here|giving up
  `,
};
