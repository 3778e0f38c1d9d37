"""The words around a criterion's value that tell what it is. Patterns match in any letter case.

Languages: English, Chinese, Japanese, Korean, Spanish, Portuguese, French, German, Russian.
"""

CONDITION_START = (
    r"\b(?:given|when(?:ever)?|if|after|unless|while|for(?! \d)|where|upon|without|dad[oa]"
    r"|cuando|quando|si|tras|após|después|quand|lorsqu\w*|après|wenn|falls|nach|bei|когда|если|после|при)\b"
    # Portuguese "se" is "if"; before a verb it is the Spanish or French reflexive pronoun.
    r"|\bse(?= (?:[oa]s?|uma?|não|el[ea]s?|j[áa]|h[áa]|houver|for|algu\w+|nenhum\w*)\b| [\d`])"
    r"|如果|若|当|當|假如|假设|给定|もし|만약"
)
SUBORDINATOR = r"if|when(?:ever)?|unless|si|se|cuando|quando|quand|lorsqu\w*|wenn|falls|если|когда"
"""The words of `CONDITION_START` whose clause has a verb of its own."""
COPULA = r"\b(?:is|are|was|has|have|does|es|est|est[áa]|é|ist)\b"
SUBJECT_MODIFIER = r"^(?:an?|the) \w+ (?:(?!\w+(?:s|ed)\b)\w+ )?(?:with|in) (?:\w+ ){0,2}\W?$"
"""Precedes a value that describes the grammatical subject: "An order in state `draft`"."""
INPUT_SUFFIX = r"^\W? (?:\w+ ){0,2}(?:from|(?:is|are) (?:waived|retried|ignored))\b"
CONDITION_END = (
    r"場合|とき|時[はに、]|たら|ならば?|ても|ると|[时時后後][，,]|경우|[하되으이]면|때"
    r"|→|=>|->|那么|那麼|(?<![规規原])[则則]"
    r"|\b(?:then|shall|must|should|entonces|então|alors|dann|тогда|debe|deve|doit|muss|долж\w+)\b"
)
RESULT_VERB = (
    r"\b(?:return(?:s|ed)?|respond\w*|repl(?:y|ies)|answer\w*|gets?|gives?|receives?|yields?"
    r"|raises?|throws?|becomes?|exits?|(?:fail|reject|refus|den[yi])\w* with|marked(?: as)?|set to"
    r"|(?:rechaz|rejeit|rejet|fall|falh|échou)\w+ (?:con|com|avec)"
    r"|devuelve|responde|retorna|lanza|lança|renvoie|retourne|répond|lève|liefert|antwortet|wirft"
    r"|возвращает\w*|отвечает|выбрасывает)\b|返回|抛出|拋出|变为|變為|响应|回應|回傳"
)
RESULT_SUFFIX = r"を返|が返|をスロー|になる|となる|반환|응답|zurück"
RESULT_NOUN = (
    r"\b(?:status|state|error|exception|code|message|header|reason|estado|código|erro|mensaje"
    r"|mensagem|cabecera|cabeçalho|statut|état|erreur|en-tête|zustand|fehler\w*|statuscode|meldung"
    r"|статус\w*|состояни\w+|ошибк\w+|код\w*|сообщени\w+|заголов\w+)(?![a-z])|状态|狀態|错误|錯誤|异常"
    r"|提示|响应头|ステータス|状態|エラー|コード|メッセージ|ヘッダー?|例外|상태|오류|에러|코드|메시지|헤더"
)
CODE_NOUN = r"\b(?:code|errno|código|fehlercode|код\w*)|错误码|錯誤碼|コード|코드"
EXIT_CODE = (
    r"\bexit\w*(?:[ -](?:with|code|status))*|código de (?:salida|saída)|code de (?:sortie|retour)"
    r"|код\w* (?:выхода|возврата)|退出[码碼]|終了(?:コード|ステータス)|종료 ?코드"
)
NEGATION = (
    r"\b(?:not|no|never|nor|neither|instead of|rather than|other than|e\.g|such as|like|example"
    r"|from|não|sin|sem|pas|nicht|kein\w*|statt|не|вместо)\b|n't|不|而非|例如|例えば"
)
NEGATION_SUFFIX = r"ではなく|ではない|以外|など|ない|않|아니"
BOUND = (
    r"\b(?:at (?:most|least)|(?:more|less|fewer|\w+er) than|or (?:more|less|fewer|\w+er)|up to"
    r"|within|under|over|above|below|between|exceed\w*|max\w*|min(?:imum|\.)?|limit\w*|cap(?:ped|s)?"
    r"|about|approx\w*|around|roughly|range|m[aá]xim\w+|m[ií]nim\w+|hasta|até|menos|más|mais|moins"
    r"|plus de|au plus|jusqu|höchstens|mindestens|bis zu|innerhalb|более|менее|до|течение)\b"
    r"|[<>≤≥±~≈]|\d ?(?:[-–…]|\.\.|to) ?\d|\d\+|以[上下内內]|未満|最[大小多少低高]"
    r"|至[多少]|[超约約]|上限"
    r"|まで|이[상하내]|최[대소]|미만|초과"
)
ARITHMETIC = (
    r"\b(?:add\w*|plus|minus|increas\w+|decreas\w+|reduc\w+|deduct\w*|by|per|each|every|extra|off"
    r"|additional|more|por|cada|par|chaque|pro|je|за|кажд\w+)\b|[%/×每毎]|あたり|ごと|加|増|減|减|당|마다"
)
APPROXIMATION = r"\b(?:about|approx\w*|around|roughly|within|toleran\w+)\b|[±~≈约約]|誤差|误差"
EXISTENCE = (
    r"\b(?:exists?|present|defined|available|non-?\w+|not (?:null|nil|none|empty|blank)|has|have"
    r"|includes?|contains?|exports?|exposes?|provides?|generat\w+|creat\w+|assign\w+|is set|valid"
    r"|instan\w+|type|succe\w+|accept\w*|load\w*|render\w*|show\w*|display\w*|appears?|allow\w*|can"
    r"|existe|contiene|contém|contient|enthält|vorhanden|содержит|существует)\b"
    r"|存在|包含|生成|非空|含[むまめ]|존재|포함|생성"
)
ALTERNATIVE = r"\b(?:or|o|ou|oder|или)\b|[/|]|或|または|もしくは|또는"
CONJUNCTION = r",? \b(?:and|y|et|und|и)\b |[;；]|，?[并並]且?|，且|[しれり]、|かつ|하고,? |하며,? "
NO_EFFECT = (
    r"\b(?:unchanged|untouched|unmodified|(?:no|nothing)\b.*\b(?:is|are)|is not|are not|does not)\b"
    r"|不[会會]?(?:发送|發送|变|變|创建|保存)|[さし]れ?ない|않는다"
)

SECONDS_BY_UNIT = frozendict(
    {
        r"ms|milli\w+|mili\w+|мс|миллисекунд\w*|毫秒|ミリ秒|밀리초": 0.001,
        r"s|secs?|second\w*|segundos?|sekunden?|секунд\w*|秒|초": 1,
        r"mins?|minut\w+|минут\w*|分|분": 60,
        r"h|hours?|horas?|heures?|stunden?|час\w*|小[时時]|時間|시간": 3600,
        r"days?|d[ií]as?|jours?|tagen?|дн\w+|день|天|日|일": 86_400,
        r"weeks?|semanas?|semaines?|wochen?|недел\w+|[周週]|주": 604_800,
    }
)
CURRENCY = r"[$€£¥₩₽]|usd|eur\w*|dollars?|cents?|yen|руб\w*|円|元|원"
NUMBER_WORDS = frozendict(
    {"once": 1, "exactly one": 1, "twice": 2, "two": 2, "three": 3, "four": 4, "five": 5}
)
