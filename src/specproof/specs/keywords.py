"""The keywords of specs: comma-separated, with one line for each natural language.

Order: English, Chinese (simplified and traditional), Japanese, Korean, Spanish, Portuguese,
French, German, Russian. Letter case, accents, spaces and hyphens do not matter in a label.
"""

LABELS = frozendict(
    {
        "context": """
        context, background, overview, introduction, summary, problem, problem statement, why,
        motivation, context and motivation, background and motivation, story context,
        上下文, 背景, 概述, 介绍, 简介, 引言, 背景与动机, 介紹, 簡介, 背景與動機,
        概要, はじめに, コンテキスト, 課題,
        배경, 개요, 소개, 맥락, 컨텍스트,
        contexto, antecedentes, introducción, resumen, problema,
        introdução, visão geral, resumo,
        contexte, aperçu, problème,
        kontext, hintergrund, einleitung, überblick, übersicht,
        контекст, введение, обзор, предпосылки, проблема""",
        "goal": """
        goal, goals, objective, objectives, purpose, aim, intent,
        目标, 目的, 目標, ゴール,
        목표, 목적,
        objetivo, objetivos, meta, metas, propósito,
        objectif, objectifs, but,
        ziel, ziele, zweck,
        цель, цели, назначение""",
        "requirements": """
        requirements, requirement, functional requirements, non-functional requirements,
        specific requirements, core requirements, spec scope, nfrs, requirements list,
        functional, non-functional,
        需求, 要求, 功能需求, 非功能需求, 需求列表, 功能需求列表, 需求说明, 需求說明,
        要件, 機能要件, 非機能要件, 要求事項, 要件一覧,
        요구사항, 요건, 기능 요구사항, 비기능 요구사항,
        requisitos, requerimientos, requisitos funcionales, requisitos no funcionales,
        requerimientos funcionales, requerimientos no funcionales,
        requisitos funcionais, requisitos não funcionais,
        exigences, exigences fonctionnelles, exigences non fonctionnelles,
        anforderungen, funktionale anforderungen, nichtfunktionale anforderungen,
        требования, функциональные требования, нефункциональные требования""",
        "out-of-scope": """
        out of scope, outside scope, outside the scope, not in scope, non-goals, non-goal,
        exclusions, excluded, not included, scope exclusions, non-scope, non-requirements,
        explicitly out of scope, what we're not doing, won't do,
        范围之外, 范围外, 不在范围内, 超出范围, 非目标, 不包含, 不做,
        範圍之外, 範圍外, 不在範圍內, 超出範圍, 非目標,
        スコープ外, 対象外, 範囲外, 非ゴール, やらないこと,
        범위 외, 범위 밖, 범위 제외, 제외 범위, 제외 사항, 비목표,
        fuera de alcance, fuera del alcance, no objetivos,
        fora de escopo, fora do escopo, fora do âmbito, não objetivos,
        hors périmètre, hors du périmètre, hors champ, hors de portée, non-objectifs,
        nicht im umfang, außerhalb des umfangs, nicht-ziele, abgrenzung, nicht enthalten,
        вне рамок, за рамками, вне области, не входит, не цели""",
        "design": """
        design, technical design, architecture, approach, solution, proposed solution,
        设计, 技术设计, 方案, 技术方案, 架构, 設計, 技術設計, 架構, アーキテクチャ,
        설계, 디자인, 아키텍처,
        diseño, arquitectura, solución, desenho, arquitetura, solução,
        conception, entwurf, architektur, lösung,
        дизайн, проектирование, архитектура, решение""",
        "criteria": """
        acceptance criteria, acceptance criterion, acceptance scenarios, acceptance scenario,
        acceptance, acceptance tests, acceptance checklist, acceptance conditions, ac, acs,
        conditions of satisfaction, given-when-then scenarios, done when, expected deliverable,
        验收标准, 验收场景, 验收条件, 验收准则, 接受标准, 验收, 验收清单,
        驗收標準, 驗收場景, 驗收情境, 驗收條件, 驗收準則, 接受標準, 驗收,
        受け入れ基準, 受け入れ条件, 受け入れシナリオ, 受入基準, 受入条件, 受入シナリオ,
        受入れ基準, 受入れ条件, 受諾基準, 承認基準,
        수용 기준, 인수 기준, 인수 조건, 수락 기준, 승인 기준, 수용 조건, 허용 기준,
        수용 시나리오, 인수 시나리오, 수락 시나리오, 승인 시나리오,
        criterios de aceptación, criterio de aceptación, escenarios de aceptación,
        critérios de aceite, critérios de aceitação, cenários de aceite, cenários de aceitação,
        critères d'acceptation, critères d'acceptance, scénarios d'acceptation,
        akzeptanzkriterien, abnahmekriterien, akzeptanzszenarien, abnahmeszenarien,
        критерии приёмки, критерии принятия, сценарии приёмки, приёмочные сценарии,
        приёмочные критерии""",
        "plan": """
        plan, implementation plan, implementation steps, milestones,
        计划, 实施计划, 实现计划, 計劃, 計畫, 實施計劃, 實作計畫, 計画, 実装計画,
        계획, 구현 계획,
        plan de implementación, plano, plano de implementação,
        plan de mise en œuvre, umsetzungsplan, vorgehen,
        план, план реализации, план работ""",
        # Contains the SC- items of Spec Kit.
        "outcomes": """
        success criteria, measurable outcomes, success metrics,
        成功标准, 成功標準, 成功基準, 성공 기준, criterios de éxito, critérios de sucesso,
        critères de succès, erfolgskriterien, критерии успеха""",
        # A log of questions, reviews or tasks. Ids in it are citations.
        "record": """
        clarifications, qa results, qa, dev notes, dev agent record, dev technical guidance,
        senior developer review, code review, review notes, review findings, review follow-ups,
        change log, changelog, history, revision history, tasks, tasks / subtasks, subtasks,
        references, review & acceptance checklist, execution status, file list, completion notes,
        澄清, 任务, 任務, 变更记录, 變更記錄, 开发说明, 明確化, 明確化事項, タスク, 変更履歴,
        명확화, 작업, 변경 이력,
        aclaraciones, tareas, esclarecimentos, tarefas, tâches, klärungen, aufgaben,
        уточнения, задачи""",
        # A record even inside a section of items.
        "trace": """
        traceability, coverage map, coverage matrix, test mapping,
        追溯, 追溯矩阵, 追溯矩陣, トレーサビリティ, 추적성,
        trazabilidad, rastreabilidade, traçabilité, rückverfolgbarkeit, трассировка""",
        # Its lists are neither requirements nor criteria.
        "supplement": """
        notes, note, technical notes, implementation notes, technical details, assumptions,
        key entities, glossary, prerequisites, risks, open questions, definition of done, dod,
        quality gates, quality gate criteria, rationale, legend, integration verification,
        independent test, why this priority,
        独立测试, 备注, 備註, 注意事项, 假设, 假設, 关键实体, 關鍵實體, 术语表, 術語表, 风险,
        備考, 前提条件, 用語集, 主要エンティティ,
        비고, 참고, 가정, 용어집,
        notas, supuestos, glosario, premissas, glossário,
        remarques, hypothèses, glossaire, hinweise, annahmen, glossar,
        примечания, допущения, глоссарий""",
        # A supplement, unless it is a sub-heading of the criteria: there it may name a feature.
        "topic": """
        entities, definitions, dependencies, questions, use cases, user stories, user story,
        examples, example, related, testing requirements, test requirements, status, priority,
        estimate, 说明, 依赖, 用户故事, 使用者故事, ユーザーストーリー, 사용자 스토리,
        dependencias""",
        # A supplement, unless it is inside the criteria section.
        "edge-cases": """
        edge cases, edge case, 边界情况, 边界条件, 边缘情况, 邊界情況, 邊界條件, エッジケース,
        엣지 케이스, casos límite, casos de borda, cas limites, randfälle, граничные случаи""",
    }
)

# Regular expressions, matched in any letter case.
GIVEN = (
    r"(?:given|dado|dada|étant donné|soit|angenommen|gegeben|дано|допустим)\b"
    "|假设|假如|给定|假設|給定|前提"
)
WHEN = r"(?:when|cuando|quando|quand|lorsque|wenn|когда)\b|当|當|もし|만약"
THEN = r"(?:then|entonces|então|alors|dann|тогда)\b|那么|那麼|则|則|ならば|그러면"
AND = r"(?:and|but|y|e|et|mais|und|aber|и|но)\b|并且|而且|並且|且|かつ|그리고"
OBLIGATION = (
    r"\b(?:shall|must|should|debe|deberá|deve|doit|muss|soll|долж\w+)\b"
    "|必须|应当|应该|必須|應當|應該|なければならない|해야"
)

WAIVED = "waived|waiver|豁免|已豁免|免测|免測|免除"
MANUAL = "manual|手动|手動|手工|人工|수동"
EXISTING = "existing|已有|现有|現有|既有|既存"
UNTIL = r"\b(?:until|till|through|expires?(?: on)?)\b|有效期至|截至|截止至?|直到|直至|到期|期限|至"

CITATION_KEYWORD = (
    "covers?|coverage|validates?|verifies|satisfies|implements|maps? to"
    "|traces?(?: to)?|parent|refs?"
    "|(?:related )?req(?:uirement)?s?|对应需求|對應需求|关联需求|对应|對應|覆盖|需求|要件|요구사항"
    "|対応(?:する)?(?:要件)?|関連要件|検証対象|(?:관련|대응) ?요구 ?사항|대응|매핑|requisitos?"
)
