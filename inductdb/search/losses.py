"""The losses that estimates are fitted to. A card's form names one, and learners use only the methods of `Loss`.

Each loss is the negative log-likelihood of a generalised linear model with its canonical link (McCullagh and Nelder).
A *raw prediction* is the value before the inverse link, such as log odds, and a *mean* is the value after it. With the
canonical link, the negative gradient of the loss is the residual y - mean, and its hessian is the variance function.

Losses and penalties are measured in nats, the unit of natural logarithms, so that they can be added.

To add a loss, write one class and list it in LOSSES.
"""

import math
from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np

from inductdb.arrays import Floats


class Scaling(NamedTuple):
    """A linear change of the target's unit, under which one set of tuned numbers suits every table."""

    offset: float = 0.0
    scale: float = 1.0

    def apply(self, y: Floats) -> Floats:
        return (y - self.offset) / self.scale

    def undo(self, scaled: Floats) -> Floats:
        return self.offset + self.scale * scaled

    def then(self, second: "Scaling") -> "Scaling":
        """Return the scaling that applies this one and then another."""
        return Scaling(self.offset + self.scale * second.offset, self.scale * second.scale)


class Loss(ABC):
    """The static methods take arrays or numbers. They are compiled too, so each is a `def` that calls only ufuncs."""

    name: ClassVar[str]  # as `CardForm.loss` has it
    mean_range: ClassVar[tuple[float, float]] = (-math.inf, math.inf)
    is_quadratic: ClassVar[bool] = False  # if so, one step of Newton's method reaches the minimum
    has_own_unit: ClassVar[bool] = True  # False if the size of the loss depends on the target's unit, even once scaled
    has_outliers: ClassVar[bool] = False  # whether one row's residual can be of any size
    fits_labels_alike: ClassVar[bool] = False  # whether the share of each label matters only to the intercept

    @staticmethod
    @abstractmethod
    def inverse_link(raw: Any) -> Any:
        """Return the mean for a raw prediction."""

    @staticmethod
    @abstractmethod
    def variance(mean: Any) -> Any:
        """Return the hessian of the loss with respect to the raw prediction."""

    @staticmethod
    @abstractmethod
    def linear_form(mean: Any) -> tuple[Any, Any]:
        """Return (a, b) such that predicting `mean` for y loses a + b * y + `constant_term(y)`.

        So the loss of a group of rows with one prediction follows from their total weight and their mean alone.
        """

    @abstractmethod
    def link(self, mean: float) -> float:
        """Return the raw prediction for a mean."""

    @abstractmethod
    def pointwise(self, y: Floats, raw: Floats) -> Floats:
        """Return the loss of each row. It is never negative."""

    def constant_term(self, y: Floats) -> Floats:
        """Return the part of each row's loss that does not depend on the prediction."""
        intercept, slope = self.linear_form(self.inverse_link(0.0))
        constant: Floats = self.pointwise(y, np.zeros(len(y))) - (intercept + slope * y)
        return constant

    def at_means(self, y: Floats, means: Floats, margin: float = 1e-12) -> Floats:
        """Return each row's loss without the constant term, for predicted means that may be at an end of the range."""
        intercept, slope = self.linear_form(np.clip(means, *self.safe_range(margin)))
        losses: Floats = intercept + slope * y
        return losses

    def safe_range(self, margin: float) -> tuple[float, float]:
        """Return the range of the means, narrowed so that the loss is finite at both ends."""
        return self.mean_range[0] + margin, self.mean_range[1] - margin

    def best_constant(self, y: Floats, weights: Floats | None = None) -> float:
        """Return the raw prediction with the least loss for all rows together."""
        return self.link(float(np.clip(np.average(y, weights=weights), *self.safe_range(1e-12))))

    def scaling(self, y: Floats, weights: Floats | None = None) -> Scaling:
        """Return the scaling to apply to a target before it is searched."""
        return Scaling()

    def raw_scaling(self, scaling: Scaling) -> Scaling:
        """Return what a scaling of the target does to the raw predictions."""
        return scaling

    def dispersion(self, unexplained: float) -> float:
        """Return what the loss must be divided by to be in nats, if a good model leaves this share of it."""
        return 1.0

    def log_likelihood_gain(self, null_loss: float, unexplained: float) -> float:
        """Return the nats that a model gains over the best constant, of whose total loss it leaves a share."""
        return null_loss * (1 - unexplained)


class SquaredLoss(Loss):
    """Half the squared error: the loss of a normal distribution, whose variance is estimated from the residuals."""

    name = "squared"
    is_quadratic = has_outliers = True

    @staticmethod
    def inverse_link(raw: Any) -> Any:
        return raw

    @staticmethod
    def variance(mean: Any) -> Any:
        return 1.0

    @staticmethod
    def linear_form(mean: Any) -> tuple[Any, Any]:
        return mean * mean / 2, -mean

    def link(self, mean: float) -> float:
        return mean

    def pointwise(self, y: Floats, raw: Floats) -> Floats:
        return (raw - y) ** 2 / 2

    def scaling(self, y: Floats, weights: Floats | None = None) -> Scaling:
        """Scale to a mean of 0 and a variance of 1."""
        mean = float(np.average(y, weights=weights))
        largest = float(np.abs(y - mean).max())
        if not largest:
            return Scaling(mean)
        # Dividing by the largest deviation first keeps the squares from overflowing.
        return Scaling(mean, largest * math.sqrt(np.average(((y - mean) / largest) ** 2, weights=weights)))

    def dispersion(self, unexplained: float) -> float:
        """The scaled target has a variance of 1, so the share that is left is the variance of the noise."""
        return unexplained

    def log_likelihood_gain(self, null_loss: float, unexplained: float) -> float:
        return -null_loss * math.log(unexplained)


class LogisticLoss(Loss):
    """The log loss of a probability. A raw prediction is log odds, and y may be any number from 0 to 1."""

    name = "logistic"
    mean_range = (0.0, 1.0)
    fits_labels_alike = True

    @staticmethod
    def inverse_link(raw: Any) -> Any:
        # Within these log odds the variance stays above 0, and nothing overflows.
        return 1 / (1 + np.exp(-np.minimum(np.maximum(raw, -30.0), 30.0)))

    @staticmethod
    def variance(mean: Any) -> Any:
        return mean * (1 - mean)

    @staticmethod
    def linear_form(mean: Any) -> tuple[Any, Any]:
        loss_if_0, loss_if_1 = -np.log(1 - mean), -np.log(mean)
        return loss_if_0, loss_if_1 - loss_if_0

    def link(self, mean: float) -> float:
        return math.log(mean / (1 - mean))

    def pointwise(self, y: Floats, raw: Floats) -> Floats:
        softplus: Floats = np.maximum(raw, 0) + np.log1p(np.exp(-np.abs(raw)))
        return softplus - y * raw


class HazardLoss(Loss):
    """The loss of a Poisson distribution, for events. A raw prediction is the logarithm of their rate."""

    name = "hazard"
    mean_range = (0.0, math.inf)
    has_own_unit = False

    @staticmethod
    def inverse_link(raw: Any) -> Any:
        return np.exp(np.minimum(np.maximum(raw, -30.0), 30.0))

    @staticmethod
    def variance(mean: Any) -> Any:
        return mean

    @staticmethod
    def linear_form(mean: Any) -> tuple[Any, Any]:
        return mean, -np.log(mean)

    def link(self, mean: float) -> float:
        return math.log(mean)

    def pointwise(self, y: Floats, raw: Floats) -> Floats:
        """This is half the Poisson deviance."""
        losses: Floats = self.inverse_link(raw) - y + y * (np.log(np.maximum(y, 1e-300)) - np.minimum(raw, 30.0))
        return losses

    def scaling(self, y: Floats, weights: Floats | None = None) -> Scaling:
        """Scale to a mean of 1."""
        return Scaling(0.0, float(np.average(y, weights=weights)) or 1.0)

    def raw_scaling(self, scaling: Scaling) -> Scaling:
        return Scaling(math.log(scaling.scale))


class PoissonLoss(HazardLoss):
    """The same loss for amounts. Their variance is only proportional to their mean, by a factor that is estimated."""

    name = "poisson"
    has_outliers = True

    def dispersion(self, unexplained: float) -> float:
        """The weights make the dispersion 1 around a constant, so the share that is left is that around the model."""
        return unexplained

    def log_likelihood_gain(self, null_loss: float, unexplained: float) -> float:
        return -null_loss * math.log(unexplained)


LOSSES: tuple[Loss, ...] = (SquaredLoss(), LogisticLoss(), HazardLoss(), PoissonLoss())


def loss_named(name: str) -> Loss:
    return {loss.name: loss for loss in LOSSES}[name]
