"""What rests on the gaps being random: the work of ``mar-sensitivity``, and its report."""
