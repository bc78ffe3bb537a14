import pytest
import torch

from varsure.core.errors import FitError, InputError
from varsure.methods.networks.training import StackedModule, curve_rows, train


class Parabolas(StackedModule):
    def __init__(self, steps, spoil=lambda loss, step: loss):
        super().__init__("parabolas", steps)
        self.position = torch.nn.Parameter(torch.tensor([1.0, 3.0]))
        self.spoil = spoil

    def measure(self, step):
        return {"loss": self.spoil(self.position.square(), step)}

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.25)


@pytest.mark.filterwarnings("error")
def test_training_descends_and_prints_and_writes_nothing(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    module = Parabolas(3)
    train(module)
    assert module.position.tolist() == [1 / 8, 3 / 8]
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())


def test_a_slurm_job_with_several_tasks_trains_as_one_process(monkeypatch):
    monkeypatch.setenv("SLURM_NTASKS", "2")
    monkeypatch.setenv("SLURM_JOB_NAME", "fit")
    module = Parabolas(1)
    train(module)
    assert module.position.tolist() == [0.5, 1.5]


def test_curves_hold_forty_points_and_average_an_ensemble():
    module = Parabolas(80)
    train(module)
    rows = curve_rows("m", module, [5, 5])
    assert rows["step"].tolist() == list(range(2, 81, 2))
    assert rows["value"][0] == pytest.approx((1 + 9 + 1 / 4 + 9 / 4) / 4)


def test_a_loss_that_turns_nan_stops_training_with_one_message():
    module = Parabolas(400, lambda loss, step: loss * (torch.nan if step == 12 else 1))
    with pytest.raises(FitError, match=r"parabolas failed.*NaN.*step 20.*learning_rate"):
        train(module)


def test_weights_spoilt_by_the_last_update_are_caught():
    module = Parabolas(1, lambda loss, step: (0 * loss).sqrt())
    with pytest.raises(FitError, match="NaN"):
        train(module)


def test_asking_for_an_absent_gpu_says_what_to_set(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    with pytest.raises(InputError, match=r"no GPU.*'cpu'"):
        train(Parabolas(1), "gpu")


def test_the_rate_follows_its_schedule_and_a_stop_ends_a_run_of_steps_at_once():
    class Scheduled(Parabolas):
        def rate_at(self, step):
            return step % 2

        def after_step(self, step):
            self.trainer.should_stop = step == 13

    module = Scheduled(400)
    train(module)
    assert module.position.tolist() == [2**-7, 3 * 2**-7]
    assert list(module.curves) == [10, 14]
