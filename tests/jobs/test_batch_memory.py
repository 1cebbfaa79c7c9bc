import gc
import tracemalloc

from PIL import Image

import cutis
from cutis.batch import Outcome, find_items, run_batch
from cutis.reports.lesions import write_lesion_report
from cutis.tables.writer import write_table


def test_a_batch_and_its_report_hold_only_the_rows(tmp_path, mole):
    Image.fromarray(mole.pixels).save(tmp_path / "mole.jpg")
    real = cutis.analyze_files([tmp_path / "mole.jpg"], tmp_path / "real")
    row, details = real.rows[0], real.details(real.rows[0])
    del row["image"]

    def work(item, photo):
        own = {name: details[name] + item.stem * 4_000 for name in ("overlay", "thumbnail")}
        return Outcome(row, details | own, {"masks": bytes(20_000)})

    def peak(count):
        folder, out = tmp_path / f"in-{count}", tmp_path / f"out-{count}"
        folder.mkdir()
        for index in range(count):
            Image.new("RGB", (8, 8)).save(folder / f"{index:05}.png")
        gc.collect()
        tracemalloc.start()
        try:
            batch = run_batch(find_items([folder], out), out, work, lambda item: None)
            write_table(out / "results.csv", list(batch.rows[0]), batch.rows)
            write_lesion_report(batch)
            assert {found["status"] for found in batch.rows} == {row["status"]}
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # Each picture takes 20 kB or more, so holding any one for each photo would show.
    few = peak(20)
    assert (peak(420) - few) / 400 < 5_000
