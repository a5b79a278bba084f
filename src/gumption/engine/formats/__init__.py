"""Other tools' files, translated into our own structure. From there they take the same path as ours."""
