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

/// Solves `(J'WJ + damping + diag(stiffness)) step = -(J'Wr + pull)`, with one `stiffness` and `pull` for each factor.
pub fn solve(evidence: &[Evidence], stiffness: &[Vector], pull: &[Vector], damping: f64) -> Vec<Vector> {
    let mut residual: Vec<Vector> = pull.iter().map(|pull| -pull).collect();
    let mut blocks: Vec<Matrix> = stiffness.iter().map(Matrix::from_diagonal).collect();
    for stack in evidence {
        for factor in stack.factors {
            residual[*factor] -= stack.gradient;
            blocks[*factor] += stack.curvature + Matrix::identity() * damping;
        }
    }
    let inverse =
        |block: &Matrix| block.cholesky().map_or_else(Matrix::identity, |factored| factored.inverse());
    let inverses: Vec<Matrix> = blocks.iter().map(inverse).collect();
    let precondition =
        |vectors: &[Vector]| inverses.iter().zip(vectors).map(|(m, v)| m * v).collect::<Vec<_>>();
    let dot = |a: &[Vector], b: &[Vector]| a.iter().zip(b).map(|(a, b)| a.dot(b)).sum::<f64>();

    let mut step = vec![Vector::zeros(); pull.len()];
    let mut direction = precondition(&residual);
    let mut size = dot(&residual, &direction);
    let enough = 1e-5 * size;
    for _ in 0..400 {
        if size <= enough {
            break;
        }
        let mut image: Vec<Vector> =
            stiffness.iter().zip(&direction).map(|(s, d)| s.component_mul(d)).collect();
        for stack in evidence {
            let moved = stack.factors.iter().map(|factor| direction[*factor]).sum::<Vector>();
            let pushed = stack.curvature * moved + moved * damping;
            stack.factors.iter().for_each(|factor| image[*factor] += pushed);
        }
        let length = size / dot(&direction, &image);
        step.iter_mut().zip(&direction).for_each(|(step, direction)| *step += direction * length);
        residual.iter_mut().zip(&image).for_each(|(residual, image)| *residual -= image * length);
        let preconditioned = precondition(&residual);
        let next = dot(&residual, &preconditioned);
        direction
            .iter_mut()
            .zip(preconditioned)
            .for_each(|(direction, new)| *direction = new + *direction * (next / size));
        size = next;
    }
    step
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_factors_share_a_correction_in_proportion_to_their_variances() {
        // Exact evidence that the sum is 1 too low; variances of 1 and 1/3.
        let stack = Evidence {
            factors: &[0, 1],
            curvature: Matrix::identity() * 1e6,
            gradient: Vector::repeat(-1e6),
        };
        let step = solve(&[stack], &[Vector::repeat(1.0), Vector::repeat(3.0)], &[Vector::zeros(); 2], 0.0);
        assert!((step[0][0] + step[1][0] - 1.0).abs() < 1e-3);
        assert!((step[0][0] - 0.75).abs() < 0.01, "{}", step[0][0]);
    }
}
