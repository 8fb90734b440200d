"""A column is sealed, or is listed here with the reason why it may be read without the key."""

from lifeloom.core.tables import user_tables

# Sealed values and keyed digests, ids, flags and moments.
HARMLESS_TYPES = {"bytea", "uuid", "uuid[]", "boolean"}
HARMLESS_TYPES |= {"timestamp with time zone", "timestamp without time zone"}
CLEAR = {
    "a keyed hash, or a vector under a secret rotation": """
        bots.identity chats.account incoming.account ledger_evidence.identity
        memories.claim memories.slot memories.vector memories.wording memory_evidence.origin
        notes.topic outgoing.series outgoing.words passage_vectors.vector passages.terms
        postings.term pushes.subject vault_notes.links vault_notes.names
    """,
    "a kind, from a list in the code": """
        achievements.badge approvals.door approvals.tool audit_entries.door audit_entries.level
        bots.kind chats.kind entities.kind entity_mentions.role events.kind failures.kind
        health_day_parts.origin health_readings.metric health_readings.origin health_replies.kind
        health_series.metric health_syncs.failed_kinds health_workouts.origin incoming.kind
        ledger_entries.kind ledger_entries.paired_kind ledger_evidence.channel
        memories.category memories.kind
        memories.standing messages.role model_calls.feature notes.category outbox.kind
        passages.traits preferences.name pushes.rule receivers.kind reviews.kind sources.kind
        appearances.role correspondents.kind
        tokens.kind tokens.scope upload_links.role uploads.media_type
    """,
    "the state of Lifeloom's own work": """
        appointments.standing approvals.status audit_entries.outcome bots.state health_syncs.status
        ledger_entries.state ledger_evidence.verdict ledger_imports.state messages.state
        model_calls.outcome model_states.json_mode outbox.urgency outgoing.stage outgoing.state
        pushes.status todos.state ledger_texts.decided_by ledger_texts.state
    """,
    "a time": """
        achievements.day health_day_parts.day health_logs.day health_readings.day health_replies.day
        health_reports.monday health_series.year health_workouts.day
        health_workouts.duration_seconds health_workouts.elapsed_seconds ledger_entries.counts_on
        ledger_changes.counts_on
        ledger_entries.day ledger_evidence.day ledger_months.month stories.day todos.every
        todos.repeat
    """,
    "a size, or a count of Lifeloom's own work": """
        backups.size backups.unreadable counters.bucket counters.labels counters.name counters.value
        health_syncs.changed health_syncs.requests key_rotations.file_count key_rotations.row_count
        model_calls.cost model_calls.input_tokens model_calls.output_tokens model_states.failures
        model_states.image_refusals outgoing.failures passage_vectors.width passages.length
        pushes.rounds screenshots.height screenshots.pages screenshots.width search_totals.length
        search_totals.passages sources.failures sources.received storage_use.bytes stories.rewrites
        unread_items.size unreasoned.read_to uploads.size
    """,
    "an id or a serial number": """
        bots.revision failures.workflow_id key_rotations.key_number mcp_servers.number
        note_sources.number notes.number outbox.workflow_id outgoing.part passage_vectors.number
        passages.number postings.block search_totals.next_number sources.revision uploads.edition
        users.id
    """,
    "Lifeloom's own score of a sealed text": """
        memories.confidence memories.importance memory_evidence.confidence notes.confidence
    """,
    "a setting of the account": """
        users.allowance users.derived_zone users.language users.timezone
    """,
    "LangGraph's bookkeeping, whose values lie in sealed blobs": """
        checkpoint_blobs.channel checkpoint_blobs.checkpoint_ns checkpoint_blobs.thread_id
        checkpoint_blobs.type checkpoint_blobs.version checkpoint_writes.channel
        checkpoint_writes.checkpoint_id checkpoint_writes.checkpoint_ns checkpoint_writes.idx
        checkpoint_writes.task_id checkpoint_writes.task_path checkpoint_writes.thread_id
        checkpoint_writes.type checkpoints.checkpoint checkpoints.checkpoint_id
        checkpoints.checkpoint_ns checkpoints.metadata checkpoints.parent_checkpoint_id
        checkpoints.thread_id checkpoints.type
    """,
}


def test_every_clear_number_text_or_date_has_a_reason(account):
    with account.transaction() as tx:
        tables = user_tables(tx.driver())
    clear = {
        f"{table.name}.{name}".replace('"', "")
        for table in tables
        for name, kind in table.columns.items()
        if kind not in HARMLESS_TYPES and name != "user_id"
        if not (kind == "bigint" and name.endswith("label"))  # made by `Tx.label`
    }
    listed = {name for names in CLEAR.values() for name in names.split()}
    assert sorted(clear - listed) == [], "seal these, or list them with their reason"
    assert sorted(listed - clear) == [], "these are no longer clear"
