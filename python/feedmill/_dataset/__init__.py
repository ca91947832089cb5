from feedmill._dataset.building import Building
from feedmill._dataset.caching import Caching
from feedmill._dataset.casting import Casting
from feedmill._dataset.columns import ColumnOperations
from feedmill._dataset.loading import Loading
from feedmill._dataset.mapping import UserFunctions
from feedmill._dataset.out_of_scope import OutOfScope
from feedmill._dataset.reading import Reading
from feedmill._dataset.rows import RowOperations
from feedmill._dataset.saving import Saving
from feedmill._dataset.tokens import Tokenizing


class Dataset(
    Building,
    Reading,
    RowOperations,
    ColumnOperations,
    Casting,
    UserFunctions,
    Tokenizing,
    Saving,
    Loading,
    Caching,
    OutOfScope,
):
    """Immutable rows with typed columns, in memory or mapped from disk."""
