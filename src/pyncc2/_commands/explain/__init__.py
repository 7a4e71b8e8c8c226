"""Why a row got its answer: the job of ``explain``, and its report."""
