//! The linear system of one Gauss-Newton step, over thousands of factors.
//!
//! Rows of one stack share all their factors, so the system is a sum of one small matrix for each
//! stack. Conjugate gradients solve it without ever forming the whole.

use nalgebra::{SMatrix, SVector};

use crate::catalog::Coefficient;

pub type Vector = SVector<f64, { Coefficient::COUNT }>;
pub type Matrix = SMatrix<f64, { Coefficient::COUNT }, { Coefficient::COUNT }>;

/// What the rows of one stack say about its coefficients.
pub struct Evidence<'a> {
    /// The factors that add up to those coefficients.
    pub factors: &'a [usize],
    pub curvature: Matrix,
    pub gradient: Vector,
}

/// The factors that minimise the damped quadratic misfit plus `sum factor^2 / variance`.
///
/// At the minimum each factor is its variance times the summed pulls of its stacks. Solving for those pulls,
/// `(H^-1 + K) pulls = current - H^-1 gradient` with `K` the stacks' prior covariance, shares a correction among
/// levels exactly, however early the iteration stops.
pub fn solve(evidence: &[Evidence], variances: &[Vector], current: &[Vector], damping: f64) -> Vec<Vector> {
    let inverse =
        |matrix: Matrix| matrix.cholesky().map_or_else(Matrix::identity, |factored| factored.inverse());
    let summed = |stack: &Evidence, values: &[Vector]| {
        stack.factors.iter().map(|factor| values[*factor]).sum::<Vector>()
    };
    let factors = |pulls: &[Vector]| {
        let mut sums = vec![Vector::zeros(); variances.len()];
        evidence
            .iter()
            .zip(pulls)
            .for_each(|(stack, pull)| stack.factors.iter().for_each(|factor| sums[*factor] += pull));
        sums.iter().zip(variances).map(|(sum, variance)| sum.component_mul(variance)).collect::<Vec<_>>()
    };
    let noise: Vec<Matrix> =
        evidence.iter().map(|stack| inverse(stack.curvature + Matrix::identity() * damping)).collect();
    let stacks = || evidence.iter().zip(&noise);
    let apply = |pulls: &[Vector]| {
        let values = factors(pulls);
        stacks().zip(pulls).map(|((stack, noise), pull)| noise * pull + summed(stack, &values)).collect()
    };
    // Most of a stack's prior variance is shared with others, so only a part of it goes on the diagonal.
    let diagonal = stacks()
        .map(|(stack, noise)| inverse(noise + Matrix::from_diagonal(&(summed(stack, variances) * 0.2))));
    let wanted = stacks().map(|(stack, noise)| summed(stack, current) - noise * stack.gradient);
    factors(&conjugate_gradients(apply, &diagonal.collect::<Vec<_>>(), wanted.collect()))
}

fn conjugate_gradients(
    apply: impl Fn(&[Vector]) -> Vec<Vector>,
    inverse_diagonal: &[Matrix],
    mut residual: Vec<Vector>,
) -> Vec<Vector> {
    let precondition =
        |vectors: &[Vector]| inverse_diagonal.iter().zip(vectors).map(|(m, v)| m * v).collect::<Vec<_>>();
    let dot = |a: &[Vector], b: &[Vector]| a.iter().zip(b).map(|(a, b)| a.dot(b)).sum::<f64>();
    let mut solution = vec![Vector::zeros(); residual.len()];
    let mut direction = precondition(&residual);
    let mut size = dot(&residual, &direction);
    let enough = 1e-9 * size;
    for _ in 0..500 {
        if size <= enough {
            break;
        }
        let image = apply(&direction);
        let length = size / dot(&direction, &image);
        solution.iter_mut().zip(&direction).for_each(|(value, direction)| *value += direction * length);
        residual.iter_mut().zip(&image).for_each(|(residual, image)| *residual -= image * length);
        let preconditioned = precondition(&residual);
        let next = dot(&residual, &preconditioned);
        direction
            .iter_mut()
            .zip(preconditioned)
            .for_each(|(direction, new)| *direction = new + *direction * (next / size));
        size = next;
    }
    solution
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_factors_share_a_correction_in_proportion_to_their_variances() {
        // Exact evidence that the sum is 1 too low.
        let stack = Evidence {
            factors: &[0, 1],
            curvature: Matrix::identity() * 1e6,
            gradient: Vector::repeat(-1e6),
        };
        let factors =
            solve(&[stack], &[Vector::repeat(3.0), Vector::repeat(1.0)], &[Vector::zeros(); 2], 0.0);
        assert!((factors[0][0] - 0.75).abs() < 1e-4 && (factors[1][0] - 0.25).abs() < 1e-4);
    }
}
