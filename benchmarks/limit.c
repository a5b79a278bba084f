/* The tree and utility workloads as one would write them by hand for speed: a column for each field, one
 * pass, no branches, nothing computed twice and nothing kept but the answer. Both loops vectorise.
 *
 * The arithmetic is Gumption's, in doubles and in the same order, so the scores agree to the last bit. That
 * rules out fused multiply-adds and libm's exp, which is slower anyway.
 */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define COLUMN double *restrict

void tree(size_t count, const COLUMN hp, const COLUMN dist, const COLUMN ammo, const COLUMN noise, COLUMN act)
{
    for (size_t i = 0; i < count; i++) {
        double near = ammo[i] <= 5 ? 3 : 4;
        double choice = noise[i] > 80 ? 5 : 6;
        choice = dist[i] < 30 ? near : choice;
        choice = (dist[i] < 10) & (ammo[i] > 5) ? 2 : choice;
        act[i] = hp[i] < 15 ? 1 : choice;
    }
}

/* Only for small x, which saves the engine's checks for overflow. */
static inline double small_exp(double x)
{
    const double rounder = 0x1.8p52;
    double rounded = x * 1.4426950408889634 + rounder, k = rounded - rounder;
    double r = x - k * 0.6931471803691238 - k * 1.9082149292705877e-10;
    double r2 = r * r, r4 = r2 * r2;
    double a = 0.5000000000000001 + 0.1666666666666667 * r;
    double b = 0.04166666666662413 + 0.008333333333326136 * r;
    double c = 0.001388888891721154 + 0.00019841269874817515 * r;
    double d = 2.4801521299750923e-05 + 2.75572554044176e-06 * r;
    double e = 2.7620086491464503e-07 + 2.510521516564936e-08 * r;
    double y = 1 + (r + r2 * (a + b * r2 + (c + d * r2) * r4 + e * (r4 * r4)));
    uint64_t bits, power;
    memcpy(&bits, &y, sizeof bits);
    memcpy(&power, &rounded, sizeof power);
    bits += power << 52;
    memcpy(&y, &bits, sizeof y);
    return y;
}

static inline double normalised(double x)
{
    x = x > 0 ? x : 0;
    return (x < 100 ? x : 100) / 100;
}

static inline double logistic(double x)
{
    return 1 / (1 + small_exp(-10 * (x - 0.5)));
}

static inline void vote(double action, double product, double *best, double *choice)
{
    double score = product + (1 - product) * (1 - 1.0 / 3) * product;
    *choice = score > *best ? action : *choice;
    *best = score > *best ? score : *best;
}

enum { BLOCK = 128 };

/* In blocks, because short loops let the processor overlap the long chains of exp and division. */
void utility(size_t count, const COLUMN hp, const COLUMN dist, const COLUMN ammo, const COLUMN noise,
             COLUMN act, COLUMN score)
{
    const double *fields[4] = {hp, dist, ammo, noise};
    _Alignas(64) double x[4][BLOCK], s[4][BLOCK];
    for (size_t first = 0; first < count; first += BLOCK) {
        size_t n = count - first < BLOCK ? count - first : BLOCK;
        for (int field = 0; field < 4; field++) {
            for (size_t i = 0; i < n; i++)
                x[field][i] = normalised(fields[field][first + i]);
            for (size_t i = 0; i < n; i++)
                s[field][i] = logistic(x[field][i]);
        }
        for (size_t i = 0; i < n; i++) {
            double h = x[0][i], d = x[1][i], a = x[2][i], z = x[3][i], best = 0, choice = -1;
            vote(0, h * (1 - d) * s[2][i], &best, &choice);
            vote(1, s[0][i] * (d * d) * a, &best, &choice);
            vote(2, h * h * (1 - d) * (1 - a), &best, &choice);
            vote(3, (1 - h) * (1 - d) * s[3][i], &best, &choice);
            vote(4, (1 - h) * s[1][i] * (1 - z), &best, &choice);
            vote(5, (1 - a) * d * (1 - z), &best, &choice);
            vote(6, z * z * d * h, &best, &choice);
            vote(7, (1 - z) * (1 - d) * (a * a), &best, &choice);
            act[first + i] = choice;
            score[first + i] = best;
        }
    }
}
