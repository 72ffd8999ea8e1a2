"""Reading what users bring: tables, motions, votes, labelled pairs and questionnaires."""
