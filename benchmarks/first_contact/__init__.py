"""Third-party graders that played no part in the development of the audit."""
