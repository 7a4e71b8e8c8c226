"""What rests on the gaps being random: the job of ``mar-sensitivity``, and its report."""
