"""A rubric or an environment in the form that a trainer takes. No framework is imported until it is asked for."""

__all__: list[str] = []
