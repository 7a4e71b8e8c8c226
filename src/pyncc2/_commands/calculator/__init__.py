"""``calculator``: a model as one page, on which a colleague can work out a row's risk."""
