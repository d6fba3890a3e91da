"""Skills: the ladder, versions, proposals, the verifier, and tracking those that the person has."""
