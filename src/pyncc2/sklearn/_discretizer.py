"""The Fayyad-Irani discretizer as a transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from pyncc2._arrays import MISSING, Floats
from pyncc2._learning import model
from pyncc2._learning.classifiers.registry import NBC
from pyncc2._options.settings import Settings
from pyncc2.sklearn._base import Features, TableEstimator


class MDLDiscretizer(OneToOneFeatureMixin, TransformerMixin, TableEstimator):
    """Supervised cuts by minimum description length, in JNCC2's variant.

    Every column is kept. A number becomes its bin, from 0, and a category its place in
    ``categories_``. A gap or an unknown category becomes NaN.

    Parameters
    ----------
    categorical_features : names, numbers, a mask or True, default None
        Columns to take as categories, besides the texts, booleans and Categoricals.

    Attributes
    ----------
    cuts_ : list of arrays, one for each feature
        A value equal to a cut falls in the lower bin. A feature with no cut has one bin.
    categories_ : list with a tuple of texts for each categorical feature, and None for others

    Examples
    --------
    >>> X, y = [[1], [2], [3], [7], [8], [9]], [0, 0, 0, 1, 1, 1]
    >>> MDLDiscretizer().fit(X, y).cuts_
    [array([5.])]
    """

    def __init__(self, *, categorical_features: Features = None) -> None:
        self.categorical_features = categorical_features

    def fit(self, X: Any, y: Any) -> Self:
        """Find the cuts from X, rows by features, and the classes y.

        Parameters
        ----------
        X : array or frame of shape (n_rows, n_features)
        y : array of shape (n_rows,)

        Returns
        -------
        self
        """
        self._fitted, _ = model.fit(self._training_table(X, y)[0], Settings(classifiers=(NBC,)))
        self.cuts_ = [np.empty(0) if cuts is None else cuts for cuts in self._fitted.counted.cuts]
        self.categories_ = [feature.labels for feature in self._fitted.schema.features]
        return self

    def transform(self, X: Any) -> Floats:
        """Return the codes as floats, rows by features.

        Parameters
        ----------
        X : array or frame of shape (n_rows, n_features)

        Returns
        -------
        array of shape (n_rows, n_features)
        """
        check_is_fitted(self, "cuts_")
        columns = self._aligned(X, self._fitted.schema, self._fitted.uncut()).columns
        codes = np.column_stack(self._fitted.counted.bins(columns))
        return np.where(codes == MISSING, np.nan, codes)
