"""The exception classes of `datasets`, for scripts that catch them."""


class DatasetsError(Exception):
    """The base of the errors here."""


class DefunctDatasetError(DatasetsError):
    """The dataset has been withdrawn."""


class FileNotFoundDatasetsError(DatasetsError, FileNotFoundError):
    """Something that a dataset needs is missing."""


class DataFilesNotFoundError(FileNotFoundDatasetsError):
    """No file is in a format that can be read."""


class DatasetNotFoundError(FileNotFoundDatasetsError):
    """There is no dataset of that name."""


class EmptyDatasetError(FileNotFoundError):
    """A folder holds no data files."""


class DatasetBuildError(DatasetsError):
    """A dataset could not be made."""


class ManualDownloadError(DatasetBuildError):
    """The files must be fetched by hand."""


class FileFormatError(DatasetBuildError):
    """A prepared dataset is in a format that cannot be opened."""


class DatasetGenerationError(DatasetBuildError, ValueError):
    """The rows could not be read. Like any complaint about data, it is also a `ValueError`."""


class DatasetGenerationCastError(DatasetGenerationError):
    """The rows do not fit the features."""


class ChecksumVerificationError(DatasetsError):
    """The files are not the recorded ones."""


class UnexpectedDownloadedFileError(ChecksumVerificationError):
    """A file is not among those recorded."""


class ExpectedMoreDownloadedFilesError(ChecksumVerificationError):
    """A recorded file is missing."""


class NonMatchingChecksumError(ChecksumVerificationError):
    """A file's content is not as recorded."""


class SplitsVerificationError(DatasetsError):
    """The splits are not the recorded ones."""


class UnexpectedSplitsError(SplitsVerificationError):
    """A split is not among those recorded."""


class ExpectedMoreSplitsError(SplitsVerificationError):
    """A recorded split is missing."""


class NonMatchingSplitsSizesError(SplitsVerificationError):
    """A split's number of rows is not as recorded."""
