/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses class colours that suit their names and are easy to tell apart. */
#include "video/palette.h"

#include "base/error.h"

#include <string.h>

#define GREEN 0x3fcf4a
#define PINE 0x0b7a4b
#define LIME 0xc4ee3a
#define BLUE 0x1f6bff
#define NAVY 0x1b2a9b
#define SKY 0x8fd3ff
#define CYAN 0x00d5cf
#define VIOLET 0x9a5cf5
#define PLUM 0x7d1f7a
#define MAGENTA 0xf531d6
#define PINK 0xffa3c7
#define RED 0xff2b45
#define MAROON 0x961b25
#define ORANGE 0xff8f1f
#define YELLOW 0xffdd1f
#define SAND 0xe8cf9a
#define BROWN 0x96622d
#define WHITE 0xf5f7fa

/* Marks a picked colour, so that black differs from 0, which means no colour yet. */
#define PICKED (1U << 24)

/* Squared distances: below the first, two colours pass for one; above the second, at a glance. */
#define ALIKE (70 * 70)
#define DISTINCT (200 * 200)

/* Levels of each channel in the grid that serves once the named colours are used up. */
#define GRID 7

/* Roads are violet, as in street-scene data sets: grey would not show on them. */
static const struct {
    guint32 colour;
    const char *words;
} named_colours[] = {
    {GREEN, " grass lawn meadow pasture green ok good free empty vacant "},
    {PINE, " tree forest wood woodland hedge bush "},
    {LIME, " vegetation plant weed leaf "},
    {BLUE, " water river pool flood blue "},
    {NAVY, " sea lake ocean "},
    {SKY, " sky ice "},
    {CYAN, " car vehicle truck bus cyan "},
    {VIOLET, " road street highway freeway asphalt violet purple "},
    {PINK, " pavement sidewalk path pink "},
    {RED, " person people pedestrian fire flame defect bad occupied red "},
    {ORANGE, " building house roof residential urban rust orange "},
    {MAROON, " industrial brick "},
    {YELLOW, " crop field agricultural farmland yellow "},
    {SAND, " sand beach desert "},
    {BROWN, " soil dirt earth mud brown "},
    {WHITE, " snow cloud smoke white "},
};

static const guint32 favourites[] = {BLUE, ORANGE, GREEN, MAGENTA, YELLOW, CYAN, RED,  VIOLET, PINK,
                                     PINE, BROWN,  SKY,   PLUM,    LIME,   NAVY, SAND, MAROON};

/* The squared distance to the nearest colour given so far, weighted as the eye sees it. */
static int nearest_distance(guint32 colour, const guint32 *colours, guint n_colours)
{
    static const int weights[] = {2, 4, 3};
    int least = G_MAXINT;

    for (guint i = 0; i < n_colours; i++) {
        int distance = 0;

        if (!colours[i])
            continue;
        for (guint channel = 0; channel < 3; channel++) {
            int difference =
                (int)(colour >> 8 * channel & 0xff) - (int)(colours[i] >> 8 * channel & 0xff);

            distance += weights[channel] * difference * difference;
        }
        least = MIN(least, distance);
    }
    return least;
}

/* "SeaLake" and "sea_lake" both give "sea" and "lake". */
static GStrv split_words(const char *name)
{
    g_autoptr(GString) words = g_string_new(NULL);

    for (const char *c = name; *c; c++) {
        if (c > name && g_ascii_isupper(*c) && g_ascii_islower(c[-1]))
            g_string_append_c(words, ' ');
        g_string_append_c(words, g_ascii_tolower(*c));
    }
    return g_strsplit_set(words->str, " _-.,/", -1);
}

/* 0 if no word of the name has a colour. */
static guint32 find_named_colour(const char *name)
{
    g_auto(GStrv) words = split_words(name);

    for (char **word = words; *word; word++) {
        int stem = (int)strlen(*word) - g_str_has_suffix(*word, "s");
        g_autofree char *whole = g_strdup_printf(" %s ", *word);
        g_autofree char *singular = g_strdup_printf(" %.*s ", stem, *word);

        for (guint i = 0; i < G_N_ELEMENTS(named_colours); i++) {
            if (strstr(named_colours[i].words, whole) || strstr(named_colours[i].words, singular))
                return named_colours[i].colour;
        }
    }
    return 0;
}

static guint32 grid_colour(guint index)
{
    guint32 colour = 0;

    for (guint channel = 0; channel < 3; channel++, index /= GRID)
        colour = colour << 8 | (45 + 35 * (index % GRID));
    return colour;
}

static guint32 free_colour(const guint32 *colours, guint n_colours)
{
    guint32 best = 0;
    int most = 0;

    for (guint i = 0; i < G_N_ELEMENTS(favourites) + GRID * GRID * GRID; i++) {
        gboolean is_favourite = i < G_N_ELEMENTS(favourites);
        guint32 colour = is_favourite ? favourites[i] : grid_colour(i - G_N_ELEMENTS(favourites));
        int distance = nearest_distance(colour, colours, n_colours);

        if (most >= (is_favourite ? DISTINCT : ALIKE) && i <= G_N_ELEMENTS(favourites))
            break;
        if (distance > most) {
            most = distance;
            best = colour;
        }
    }
    return best;
}

char *nb_pick_parse(const char *pick, guint32 *rgb)
{
    const char *equals = strrchr(pick, '=');

    if (!equals || equals == pick)
        return NULL;
    const char *digits = equals + 1 + strspn(equals + 1, " ");

    digits += *digits == '#';
    const gsize n = strspn(digits, "0123456789abcdefABCDEF");

    if (digits[n] || (n != 3 && n != 6))
        return NULL;
    *rgb = 0;
    for (gsize i = 0; i < 6; i++)
        *rgb = *rgb << 4 | g_ascii_xdigit_value(digits[i * n / 6]);
    return g_strchomp(g_strndup(pick, equals - pick));
}

gboolean nb_picks_check(char *const *picks, GError **error)
{
    for (; picks && *picks; picks++) {
        g_autofree char *name = nb_pick_parse(*picks, &(guint32){0});

        if (!name)
            return nb_fail(error, NB_ERROR_USAGE,
                           "colours: \"%s\" is not like grass=#3c4 or grass=#33cc44", *picks);
    }
    return TRUE;
}

gboolean nb_picks_find(char *const *picks, const char *name, guint32 *rgb)
{
    gboolean found = FALSE;

    for (; picks && *picks; picks++) {
        guint32 colour = 0;
        g_autofree char *picked = nb_pick_parse(*picks, &colour);

        if (g_strcmp0(picked, name) == 0) {
            *rgb = colour;
            found = TRUE;
        }
    }
    return found;
}

void nb_palette_fill(const char *const *classes, guint n_classes, char *const *picks,
                     guint32 *colours)
{
    g_return_if_fail(n_classes <= NB_MAX_CLASSES);

    for (guint i = 0; i < n_classes; i++)
        colours[i] = nb_picks_find(picks, classes[i], &colours[i]) ? colours[i] | PICKED : 0;
    for (guint i = 0; i < n_classes; i++) {
        guint32 colour = find_named_colour(classes[i]);

        if (!colours[i] && nearest_distance(colour, colours, n_classes) >= ALIKE)
            colours[i] = colour;
    }
    for (guint i = 0; i < n_classes; i++) {
        if (!colours[i])
            colours[i] = free_colour(colours, n_classes);
    }
    for (guint i = 0; i < n_classes; i++)
        colours[i] &= ~PICKED;
}
