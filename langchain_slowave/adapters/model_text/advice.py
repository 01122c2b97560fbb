"""What a model is told when its call cannot be carried out."""

BAD_ARGUMENTS = "{problems}. The parameters are: {names}."
MISSING_ARGUMENT = "is required and must not be blank"
SCOPE_IS_FIXED = "scope is set by the application. Leave it out."
SCOPE_NEEDED = "Send scope as kind:id, like project:my-repo."
SCOPE_OR_SESSION_NEEDED = f"No session is open. {SCOPE_NEEDED} Or call slowave_activate first."
SESSION_NEEDED = "No session is open. Send the session_id from slowave_activate, or call it first."
UNKNOWN_SESSION = "Unknown session. Send an id from slowave_activate's reply, or call it again."
MALFORMED_VAULT = "vaultId must be a UUID from session_start's vaults. Or leave it out."
UNKNOWN_VAULT = "Unknown vaultId. Send one from session_start's vaults, or leave it out."
VAULT_OR_SCOPE = "vaultId and scope name different vaults. Send one of them."
NOT_QUOTED = (
    "Nothing stored has these exact words. Copy them from the user's message, or find the memory "
    "with slowave_recall and send its id."
)
ONE_OR_MANY = "Send either content, for one claim, or memories, for a batch."
BATCH_TOO_LARGE = "memories is past the limit of {limit} items. Send it in smaller batches."
REPLACES_IN_BATCH = "With memories, put replaces on the item that it applies to."
