"""Reaching the database from a command, whether or not Lifeloom is running."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from filelock import FileLock, Timeout

from infra import layout
from infra.layout import Layout
from infra.postgres import EmbeddedPostgres
from infra.programs import POSTGRES, provide
from lifeloom.core.durable_files import sync_disk
from lifeloom.core.errors import SetupError
from lifeloom.core.settings import Settings

type Report = Callable[[str], None]


@contextmanager
def unless_running(home: Layout) -> Iterator[bool]:
    """False if `up` is running on this home. If true, it cannot start before the block ends."""
    home.create()
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(home.lock, timeout=0))
        except Timeout:
            is_free = False
        else:
            is_free = True
        yield is_free


@contextmanager
def started_database(settings: Settings, report: Report, *, is_new: bool = False) -> Iterator[str]:
    """The address. The embedded server runs for the length of the block: hold the home's lock.

    One that `is_new` has nothing to lose, and reaches the disk only at the end.
    """
    if settings.database_url:
        yield settings.database_url.get_secret_value()
        return
    home, programs = Layout(settings.home), provide(POSTGRES, settings.cache, report)
    postgres = EmbeddedPostgres(home, programs, is_durable=not is_new)
    try:
        postgres.service.start()
        postgres.service.wait_until_ready()
        yield postgres.url
    finally:
        postgres.service.stop()
        postgres.close()
    if is_new:
        sync_disk(home.postgres)


@contextmanager
def existing_database(settings: Settings, report: Report) -> Iterator[str]:
    home = Layout(settings.home)
    if settings.database_url:
        yield layout.database_url(settings)
    elif not home.postgres.exists():
        raise SetupError(
            "There is no data in $home. Set LIFELOOM_HOME to the data folder.", home=settings.home
        )
    else:
        with unless_running(home) as is_stopped:
            if is_stopped:
                with started_database(settings, report) as url:
                    yield url
            else:
                yield layout.database_url(settings)
