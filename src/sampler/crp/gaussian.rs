//! The predictive t of a table of Gaussian customers.

use std::f64::consts::PI;

use statrs::function::gamma::ln_gamma;

use super::{Collapsed, accepts, random_step};
use crate::data::{Dense, Points};
use crate::family::Gaussian;
use crate::family::gaussian::{Shape, dof_step, hyperparameters, with_hyperparameters};
use crate::random::Stream;

#[derive(Clone)]
pub struct Table {
    shape: Shape,
    kappa: f64,
    dof: f64,
    mean: Vec<f64>,
    /// The Cholesky factor of the scale.
    root: Vec<f64>,
    /// The log predictive at the mean, once it has been needed.
    peak: Option<f64>,
    offset: Vec<f64>,
}

impl Table {
    fn set_offset(&mut self, customer: &[f64]) {
        self.offset
            .iter_mut()
            .zip(customer.iter().zip(&self.mean))
            .for_each(|(offset, (x, mean))| *offset = x - mean);
    }

    /// Adds `factor · offset offsetᵀ` to the scale, by rotations of its root.
    fn update_root(&mut self, factor: f64) {
        let (d, sign, v) = (self.shape.d, factor.signum(), &mut self.offset);
        v.iter_mut().for_each(|entry| *entry *= factor.abs().sqrt());
        let pooled: f64 = v.iter().map(|entry| entry * entry).sum();
        for j in 0..d {
            let old = self.root[self.shape.on_diagonal(j)];
            let square = if self.shape.tied > 1 { pooled } else { v[j] * v[j] };
            let new = (old * old + sign * square).max(1e-16 * old * old).sqrt();
            self.root[self.shape.on_diagonal(j)] = new;
            let (cosine, sine, secant) = (new / old, v[j] / old, old / new);
            for (i, v) in v.iter_mut().enumerate().take(self.shape.block()).skip(j + 1) {
                self.root[i * d + j] = (self.root[i * d + j] + sign * sine * *v) * secant;
                *v = cosine * *v - sine * self.root[i * d + j];
            }
        }
    }

    /// The number of independent t's that the predictive is a product of, the columns in each, and
    /// the power of each one's kernel.
    fn factors(&self) -> (f64, f64, f64) {
        let (shape, dof) = (self.shape, self.dof);
        let columns = shape.block() * shape.tied;
        ((shape.d / columns) as f64, columns as f64, (dof + shape.tied as f64) / 2.0)
    }

    fn peak(&mut self) -> f64 {
        let (count, columns, power) = self.factors();
        *self.peak.get_or_insert_with(|| {
            let each = ln_gamma(power)
                - ln_gamma(power - columns / 2.0)
                - columns / 2.0 * (PI + PI / self.kappa).ln();
            count * each - self.shape.log_det(&self.root)
        })
    }
}

impl Collapsed for Gaussian {
    type Table = Table;
    type Customer = Vec<f64>;

    fn customer(points: &Dense, row: usize) -> Vec<f64> {
        points.row(row).collect()
    }

    fn empty_table(&self) -> Table {
        let (shape, mean) = (self.shape, self.mean.clone());
        let root = shape.root(self.scale().to_vec()).expect("a positive definite prior");
        Table {
            shape,
            kappa: self.kappa,
            dof: self.dof,
            mean,
            root,
            peak: None,
            offset: vec![0.0; shape.d],
        }
    }

    fn seat(table: &mut Table, customer: &Vec<f64>, sign: f64) {
        let (before, after) = (table.kappa, table.kappa + sign);
        table.set_offset(customer);
        table
            .mean
            .iter_mut()
            .zip(&table.offset)
            .for_each(|(mean, offset)| *mean += sign * offset / after);
        table.update_root(sign * before / after);
        (table.kappa, table.peak) = (after, None);
        table.dof += sign * table.shape.tied as f64;
    }

    fn log_predictive(table: &mut Table, customer: &Vec<f64>) -> f64 {
        table.set_offset(customer);
        table.shape.solve(&table.root, &mut table.offset);
        let ((_, columns, power), shrink) = (table.factors(), table.kappa / (table.kappa + 1.0));
        let kernel = |white: &[f64]| (1.0 + shrink * white.iter().map(|w| w * w).sum::<f64>()).ln();
        let kernels: f64 = table.offset.chunks(columns as usize).map(kernel).sum();
        table.peak() - power * kernels
    }

    fn learned_parameters(&self) -> usize {
        if self.learned { 2 + self.shape.variances() } else { 0 }
    }

    fn nudged(&self, parameter: usize, step: f64) -> Option<Self> {
        let (mut values, mut place) = (hyperparameters(self), dof_step(self));
        match values.get_mut(parameter) {
            Some(value) => *value *= step.exp(),
            None => {
                place = place
                    .checked_add_signed(((3.0 * step.abs()).ceil() * step.signum()) as isize)?
            }
        }
        with_hyperparameters(self, place, &values)
    }

    fn refill(table: &mut Table, points: &mut Dense, index: usize, rng: &mut Stream) {
        let row = points.incomplete()[index] as usize;
        let mut customer = Self::customer(points, row);
        let mut present = Self::log_predictive(table, &customer);
        for column in points.missing(index).repeat(4).into_iter().map(|column| column as usize) {
            let spread = table.root[table.shape.on_diagonal(column)] / table.dof.sqrt();
            let old = customer[column];
            customer[column] += 2.0 * spread * random_step(rng);
            let proposed = Self::log_predictive(table, &customer);
            if accepts(proposed - present, rng) {
                present = proposed;
                points.set(row, column, customer[column]);
            } else {
                customer[column] = old;
            }
        }
    }
}
