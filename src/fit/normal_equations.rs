//! The linear system of one Gauss-Newton step, over thousands of factors.
//!
//! Rows of one stack share all their factors, so the system is a sum of one small matrix for each
//! stack. Conjugate gradients solve it without ever forming the whole.

use nalgebra::{SMatrix, SVector};
use rayon::prelude::*;

/// For `N` coefficients.
type Vector<const N: usize> = SVector<f64, N>;
type Matrix<const N: usize> = SMatrix<f64, N, N>;

/// What the rows of one stack say about its coefficients.
pub struct Evidence<'a, const N: usize> {
    /// The factors that add up to those coefficients, each with the times that it applies.
    pub factors: &'a [(usize, f64)],
    pub curvature: Matrix<N>,
    pub gradient: Vector<N>,
}

/// The factors that minimise the damped quadratic misfit plus `sum factor^2 / variance`.
///
/// At the minimum each factor is its variance times the summed pulls of its stacks. Solving for those pulls,
/// `(H^-1 + K) pulls = current - H^-1 gradient` with `K` the stacks' prior covariance, shares a correction among
/// levels exactly, however early the iteration stops.
pub fn solve<const N: usize>(
    evidence: &[Evidence<N>],
    variances: &[Vector<N>],
    current: &[Vector<N>],
    damping: f64,
) -> Vec<Vector<N>> {
    let inverse = |matrix: Matrix<N>| {
        matrix.cholesky().map_or_else(Matrix::<N>::identity, |factored| factored.inverse())
    };
    let summed = |stack: &Evidence<N>, values: &[Vector<N>]| {
        stack.factors.iter().map(|(factor, power)| values[*factor] * *power).sum::<Vector<N>>()
    };
    let factors = |pulls: &[Vector<N>]| {
        let mut sums = vec![Vector::<N>::zeros(); variances.len()];
        for (stack, pull) in evidence.iter().zip(pulls) {
            stack.factors.iter().for_each(|(factor, power)| sums[*factor] += pull * *power);
        }
        sums.iter().zip(variances).map(|(sum, variance)| sum.component_mul(variance)).collect::<Vec<_>>()
    };
    let noise: Vec<Matrix<N>> = evidence
        .par_iter()
        .map(|stack| inverse(stack.curvature + Matrix::<N>::identity() * damping))
        .collect();
    let stacks = || evidence.par_iter().zip(&noise);
    let apply = |pulls: &[Vector<N>]| {
        let values = factors(pulls);
        stacks().zip(pulls).map(|((stack, noise), pull)| noise * pull + summed(stack, &values)).collect()
    };
    // Most of a stack's prior variance is shared with others, so only a part of it goes on the diagonal.
    let diagonal = stacks().map(|(stack, noise)| {
        let variance: Vector<N> =
            stack.factors.iter().map(|(factor, power)| variances[*factor] * power.powi(2)).sum();
        inverse(noise + Matrix::<N>::from_diagonal(&(variance * 0.2)))
    });
    let wanted = stacks().map(|(stack, noise)| summed(stack, current) - noise * stack.gradient);
    factors(&conjugate_gradients(apply, &diagonal.collect::<Vec<_>>(), wanted.collect()))
}

fn conjugate_gradients<const N: usize>(
    apply: impl Fn(&[Vector<N>]) -> Vec<Vector<N>>,
    inverse_diagonal: &[Matrix<N>],
    mut residual: Vec<Vector<N>>,
) -> Vec<Vector<N>> {
    let precondition = |vectors: &[Vector<N>]| {
        inverse_diagonal.par_iter().zip(vectors).map(|(m, v)| m * v).collect::<Vec<_>>()
    };
    let dot = |a: &[Vector<N>], b: &[Vector<N>]| a.iter().zip(b).map(|(a, b)| a.dot(b)).sum::<f64>();
    let mut solution = vec![Vector::<N>::zeros(); residual.len()];
    let mut direction = precondition(&residual);
    let mut size = dot(&residual, &direction);
    let enough = 1e-7 * size;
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
        let stack = Evidence::<2> {
            factors: &[(0, 1.0), (1, 1.0)],
            curvature: Matrix::identity() * 1e6,
            gradient: Vector::repeat(-1e6),
        };
        let factors =
            solve(&[stack], &[Vector::repeat(3.0), Vector::repeat(1.0)], &[Vector::zeros(); 2], 0.0);
        assert!((factors[0][0] - 0.75).abs() < 1e-4 && (factors[1][0] - 0.25).abs() < 1e-4);
    }
}
