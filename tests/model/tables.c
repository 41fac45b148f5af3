/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Text, CSV and regions files, in the forms that people save them in. */
#include "base/csv.h"
#include "base/json.h"
#include "base/region.h"
#include "base/text.h"

#include <glib/gstdio.h>
#include <string.h>

#define HEADER "label,x,y,width,height\n"
#define BYTES(literal) literal, sizeof(literal) - 1

typedef struct Case {
    const char *text, *expected;
} Case;

typedef struct Bytes {
    const char *data;
    gsize size;
} Bytes;

static void test_every_encoding_gives_utf8(void)
{
    static const Bytes forms[] = {
        {BYTES("\xC3\xA9\xE2\x82\xAC\n1\n")},
        {BYTES("\xEF\xBB\xBF\xC3\xA9\xE2\x82\xAC\r\n1\r\n")},
        {BYTES("e\xCC\x81\xE2\x82\xAC\r1\r")},
        {BYTES("\xE9\x80\r\r\n1\n\x1A")},
        {BYTES("\xFF\xFE\xE9\0\xAC\x20\n\0001\0\n\0")},
        {BYTES("\xFE\xFF\0\xE9\x20\xAC\0\n\0001\0\n")},
    };

    for (guint i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autofree char *text = nb_text_decode(forms[i].data, forms[i].size, NULL);

        g_assert_cmpstr(text, ==, "é€\n1\n");
    }
    g_autofree char *emoji = nb_text_decode(BYTES("\xFE\xFF\xD8\x3C\xDF\x33"), NULL);

    g_assert_cmpstr(emoji, ==, "🌳");
}

static void test_the_last_character_is_kept(void)
{
    static const struct {
        Bytes bytes;
        const char *expected;
    } cases[] = {
        {{BYTES("\xFF\xFE\x34\0\x30\0")}, "40"},
        {{BYTES("\xFE\xFF\0a\x4E\0")}, "a一"},
        {{BYTES("a \n\n")}, "a \n\n"},
        {{BYTES("\xFF\xFE")}, ""},
        {{BYTES("")}, ""},
    };

    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = nb_text_decode(cases[i].bytes.data, cases[i].bytes.size, NULL);

        g_assert_cmpstr(text, ==, cases[i].expected);
    }
}

static void test_binary_data_is_not_text(void)
{
    g_autoptr(GError) error = NULL;

    g_assert_null(nb_text_decode(BYTES("PK\3\4sheet"), &error));
    g_assert_nonnull(strstr(error->message, "save it as CSV"));
    g_assert_null(nb_text_decode(BYTES("a\0b"), NULL));
    g_assert_null(nb_text_decode(BYTES("\xFE\xFF\xD8\x3C"), NULL));
}

static void test_other_encodings_are_refused(void)
{
    static const Bytes forms[] = {
        /* UTF-16 without a mark, and UTF-32. */
        {BYTES("\xE9\0\xAC\x20\n\0001\0\n\0")},
        {BYTES("\0\xE9\x20\xAC\0\n\0001\0\n")},
        {BYTES("\xFF\xFE\0\0\xE9\0\0\0\xAC\x20\0\0\n\0\0\0001\0\0\0\n\0\0\0")},
        /* Cut within a character; filled with zeros by a crash; half UTF-8; Shift JIS. */
        {BYTES("\xFF\xFEs\0k\0y")},
        {BYTES("\xFF\xFEs\0\0\0y\0")},
        {BYTES("sky\n\0\0")},
        {BYTES("\xEF\xBB\xBFsky\ncaf\xE9\n")},
        {BYTES("\x90\x85\n")},
    };

    for (guint i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(GError) error = NULL;

        g_assert_null(nb_text_decode(forms[i].data, forms[i].size, &error));
        g_assert_nonnull(strstr(error->message, "save it as UTF-8"));
    }
}

static void test_any_name_becomes_text(void)
{
    static const Case cases[] = {
        {"caf\xE9\x80 ", "café€ "}, {"cafe\xCC\x81", "café"}, {"\x90\xE9", "\xC2\x90é"}, {"", ""}};

    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = nb_text_from_name(cases[i].text);

        g_assert_cmpstr(text, ==, cases[i].expected);
    }
}

static void test_fields_stay_text_in_a_spreadsheet(void)
{
    static const Case cases[] = {
        {"grass", "grass"},   {"a,b", "\"a,b\""}, {"5\" nail", "\"5\"\" nail\""},
        {"=1+1", "'=1+1"},    {"@x", "'@x"},      {"-2+3", "'-2+3"},
        {"-1", "-1"},         {"'=x", "''=x"},    {" =x", "\"' =x\""},
        {"a\nb", "\"a\nb\""},
    };

    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) out = g_string_new(NULL);

        nb_csv_append_field(out, cases[i].text);
        g_assert_cmpstr(out->str, ==, cases[i].expected);
    }
}

/* "name x,y wxh" and what else each region has on a picture of 200x100, with bars between; or the
 * error. */
static char *describe_regions(const char *text, NbRegionKind kind)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) regions = nb_regions_parse(text, "f", kind, NULL, &error);
    GString *out = g_string_new(error ? error->message : NULL);

    for (guint i = 0; regions && i < regions->len; i++) {
        NbRegion *region = &g_array_index(regions, NbRegion, i);

        nb_region_fit(region, 200, 100);
        g_string_append_printf(out, "%s%s %d,%d %dx%d", i ? "|" : "", region->name, region->rect.x,
                               region->rect.y, region->rect.width, region->rect.height);
        if (region->n_corners)
            g_string_append_printf(out, " with %u corners", region->n_corners);
        if (region->file || region->frame)
            g_string_append_printf(out, " on %s#%u", region->file ? region->file : "",
                                   (guint)region->frame);
    }
    return g_string_free(out, FALSE);
}

static void check_examples(const Case *cases, guint n_cases)
{
    for (guint i = 0; i < n_cases; i++) {
        g_autofree char *result = describe_regions(cases[i].text, NB_REGIONS_EXAMPLES);

        if (!g_str_has_prefix(cases[i].expected, "f:") ||
            !g_str_has_prefix(result, cases[i].expected))
            g_assert_cmpstr(result, ==, cases[i].expected);
    }
}

static void test_regions_as_spreadsheets_save_them(void)
{
    static const Case cases[] = {
        {HEADER "草,1,2,30,40", "草 1,2 30x40"},
        {"Yard survey\n\nHeight;Note;WIDTH (px);Y;X;Label;\n\n40;\"a;\nb\";30,2;2;1,4; a "
         ";\n;;;;;\n",
         "a 1,2 31x40"},
        {"sep=\t\nlabel\tx\ty\tw\th\n\"a, \"\"b\"\"\"\t1e1\t2.0\t30\t40\n", "a, \"b\" 10,2 30x40"},
        {HEADER "a,1,2,3,4\n# a note\n" HEADER "b,-5,6,7,8\n", "a 1,2 3x4|b -5,6 7x8"},
        {HEADER "a,\"1,200.5\",\"1,300\",3,4\n", "a 1201,1300 3x4"},
        {"label;x;y;width;height\na;1.200;2,5;1 000;4\n", "a 1200,3 1000x4"},
        {HEADER "a,１．２５,２,3,4\n", "a 1,2 3x4"},
        {HEADER "a,1.200,2,3,4\n", "a 1,2 3x4"},
        {"frame,file,label,x,y,width,height\n7,b c.jpg,a,1,2,3,4\n,,a,1,2,3,4",
         "a 1,2 3x4 on b c.jpg#7|a 1,2 3x4"},
    };

    check_examples(cases, G_N_ELEMENTS(cases));
}

static void test_polygons_as_tools_write_them(void)
{
    static const Case cases[] = {
        {"label,polygon\na,10 10 50 10 30 40\n", "a 10,10 40x30 with 3 corners"},
        {"label,polygon\na,10 10 50 10 30 40 10 10\n", "a 10,10 40x30 with 3 corners"},
        {"label,polygon\na,\"10,10 50,10 30,40\"\n", "a 10,10 40x30 with 3 corners"},
        {"label,polygon\na,\"[(10, 10), (50, 10), (30, 40)]\"\n", "a 10,10 40x30 with 3 corners"},
        {"label;polygon\na;10,5 10,5 49,5 10,5 30,5 39,5\n", "a 10,10 40x30 with 3 corners"},
        {"label,x,y,width,height,polygon\na,1,2,3,4,\nb,,,,,0 0 9 0 9 9\n",
         "a 1,2 3x4|b 0,0 9x9 with 3 corners"},
    };

    check_examples(cases, G_N_ELEMENTS(cases));
}

static void test_bad_regions_name_line_and_cause(void)
{
    static const Case cases[] = {
        {"", "f: the file is empty"},
        {"a,1,2,3,4\n", "f: there is no header"},
        {"label,x,y,width\n", "f:1: the header has no column \"height\""},
        {"label,x (mm),y,width,height\n", "f:1: the header has no column \"x\""},
        {"x,y,width,height\n", "f:1: the header has no column \"label\""},
        {"label,x,x,y,width,height\n", "f:1: the header has two columns for x"},
        {HEADER "\n\na,1,2,6O,4\n", "f:4: width is \"6O\", not a number"},
        {HEADER "a,nan,2,3,4\n", "f:2: x is \"nan\", not a number"},
        {HEADER "a,1e30,2,3,4\n", "f:2: the region reaches 1e+30, far past the limit"},
        {HEADER "a,0.1,0.2,0.3,0.4\n", "f:2: the rectangle is less than a pixel across"},
        {HEADER "a,1,2,3\n", "f:2: height is empty"},
        {HEADER ",1,2,3,4\n", "f:2: label is empty"},
        {HEADER "a,1,5,2,3,4\n", "f:2: 6 fields, but the header has 5"},
        {HEADER "\"a,1,2,3,4\nb,1,2,3,4\n", "f:2: a quote is opened"},
        {"label;x;y;width;height\na;1.200;2;3;4\n", "f:2: x is \"1.200\", which may be"},
        {"label,polygon\na,1 2 3 4 5\n", "f:2: the polygon has 5 numbers"},
        {"label,frame,polygon\na,1.5,0 0 9 0 9 9\n", "f:2: frame is 1.5"},
    };

    check_examples(cases, G_N_ELEMENTS(cases));
}

static void test_a_row_of_totals_is_no_region(void)
{
#define ROWS "a,1,2,3,4\nb,10,20,30,40\n"
#define READ "a 1,2 3x4|b 10,20 30x40"
    static const Case cases[] = {
        {HEADER ROWS "Total,11,22,33,44\n", READ},
        {HEADER ROWS "\nGRAND TOTAL:,,,33,44\n", READ},
        {HEADER "a,1,2,3,4\nSum,1,2,3,4\nb,10,20,30,40\nSum,10,20,30,40\n", READ},
        {"x,y,width,height,label\n1,2,3,4,a\n10,20,30,40,b\nTotal,22,33,44,\n", READ},
        {"label,polygon,area\na,0 0 9 0 9 9,40\nTotal,,40\n", "a 0,0 9x9 with 3 corners"},
        {HEADER ROWS "total,0,0,40,60\n", READ "|total 0,0 40x60"},
        {HEADER ROWS "c,1,1,1,1\n合计,12,23,34,45\n", "f:5: the last row is the sum"},
    };

    check_examples(cases, G_N_ELEMENTS(cases));
}

static void test_columns_as_tools_call_them(void)
{
#define BOX "a 10,20 30x40"
    static const Case cases[] = {
        {"filename,width,height,class,xmin,ymin,xmax,ymax\np.jpg,200,100,a,10,20,40,60",
         BOX " on p.jpg#0"},
        {"\"image\",\"xmin\",\"ymin\",\"xmax\",\"ymax\",\"label\"\np.jpg,10.2,20,40,60,a",
         BOX " on p.jpg#0"},
        {"label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name,image_width,image_height\n"
         "a,20,40,60,80,p.jpg,400,200",
         BOX " on p.jpg#0"},
        {"ImageID,LabelName,XMin,XMax,YMin,YMax\np,a,0.05,0.2,0.2,0.6", BOX " on p#0"},
        {"class,x0,y0,x1,y1\na,10,20,40,60", BOX},
        {"class,x1,y1,x2,y2,Frame No.\na,10,20,40,60,7", BOX " on #7"},
        {"category,left,top,right,bottom,video,frame_idx\na,10,20,40,60,v.mp4,7",
         BOX " on v.mp4#7"},
        {"label,x_center,y_center,w,h\na,25,40,30,40", BOX},
        {"x,y,width,height,class,detection_id\n25,40,30,40,a,e1", BOX},
        {"label,cx,cy,w,h\na,0.125,0.4,0.15,0.4", BOX},
        {"label,x (%),y (%),width (%),height (%)\na,5,20,15,40", BOX},
        {"label,x,y,width,height,original_width,original_height\na,5,20,15,40,640,320", BOX},
        {"Bild,label,x,y,w,h\np.jpg,a,10,20,30,40", BOX " on p.jpg#0"},
        {"Frame,label,x,y,w,h\np.jpg,a,10,20,30,40", BOX " on p.jpg#0"},
        {"label,x1,y1,x2,y2,x3,y3,x4,y4\na,10,20,40,25,40,60,15,60", BOX " with 4 corners"},
        {"label,WKT\na,\"POLYGON ((10 20, 40 20, 40 60, 10 20))\"", BOX " with 3 corners"},
        {"label,polygon,frame_width,frame_height\na,5 10 20 10 20 30,100,50",
         BOX " with 3 corners"},
        {"label,x,y,w,h,rotation,note\na,10,20,30,40,0,hello", BOX},
        {"width,height,x,y,w,h,label\n400,200,20,40,60,80,a", BOX},
        {"w,h,x,y,width,height,label\n400,200,20,40,60,80,a", BOX},
        {"label,width,height,cx,cy,w,h\na,400,200,0.125,0.4,0.15,0.4", BOX},
        {"class,class_name,tl_x,tl_y,br_x,br_y\n3,a,10,20,40,60", BOX},
        {"label,min_row,min_col,max_row,max_col,frm\na,20,10,60,40,7", BOX " on #7"},
        {"label,x0,y0,x1,y1,x2,y2,x3,y3\na,10,20,40,25,40,60,15,60", BOX " with 4 corners"},
        {" ,Label,X,Y,BX,BY,Width,Height,Class\n1,p.jpg,25,40,10,20,30,40,a", BOX " on p.jpg#0"},
        {"label,geometry\na,\"MULTIPOLYGON (((10 20,40 20,40 60)))\"", BOX " with 3 corners"},
        {"label,x,y,w,h,segmentation\na,10,20,30,40,[]", BOX},
        {"file,label,x,y,w,h\no.jpg,,,,,\np.jpg,a,10,20,30,40", BOX " on p.jpg#0"},
        {"| label | x | y | w | h |\n|:--|--|--|--|--|\n| a | 10 | 20 | 30 | 40 |", BOX},
    };

    check_examples(cases, G_N_ELEMENTS(cases));
}

static void test_columns_that_matter_are_not_passed_over(void)
{
    static const Case cases[] = {
        {"label,x,y,w,h,rotation\na,1,2,3,4,0\na,1,2,3,4,30", "f:3: \"rotation\" is \"30\""},
        {"label,x,y,w,h,time (s)\na,1,2,3,4,2.5", "f:2: \"time (s)\" is \"2.5\""},
        {"label,x,y,w,h,camera\na,1,2,3,4,east\na,1,2,3,4,west", "f:3: \"camera\" is \"west\""},
        {"label,x,y,w,h,ignore\na,1,2,3,4,yes", "f:2: \"ignore\" is \"yes\""},
        {"label,x,y,w,h,frame_width\na,1,2,3,4,9",
         "f:1: the header has no column \"frame_height\""},
        {"label,xmin,ymin,xmax,ymax\na,50,50,20,20", "f:2: xmax and ymax must be greater"},
        {"label,x,y,w,h,shape\na,1,2,3,4,rect\na,1,2,3,4,Oval", "f:3: \"shape\" is \"Oval\""},
        {"label,x,y,w,h,unit\na,1,2,3,4,px\na,1,2,3,4,mm", "f:3: \"unit\" is \"mm\""},
        {"label,x,y,w,h,frame,end_frame\na,1,2,3,4,0,9", "f:2: \"end_frame\" is \"9\""},
        {"label,bbox\na,\"[1, 2, 3, 4]\"", "f:1: a box in one column may be"},
        {"label,polygon\na,\"[[0,0,9,0,9,9],[20,0,29,0,29,9]]\"", "f:2: the polygon has a hole"},
        {"label,wkt\na,\"POLYGON ((0 0,9 0,9 9),(5 1,8 1,8 4))\"", "f:2: the polygon has a hole"},
        {"{\"type\": \"FeatureCollection\"}", "f: this is GeoJSON"},
        {"0 0.5 0.5 0.25 0.25\n", "f: this is YOLO's format"},
        {"// By hand\n{\"shapes\": []}", "f: this is JSON with a comment"},
    };

    check_examples(cases, G_N_ELEMENTS(cases));
}

/* With apostrophes for quotes. */
static void check_json(const Case *cases, guint n_cases)
{
    for (guint i = 0; i < n_cases; i++) {
        g_autofree char *text = g_strdelimit(g_strdup(cases[i].text), "'", '"');

        check_examples(&(Case){text, cases[i].expected}, 1);
    }
}

static void test_coco(void)
{
#define COCO(annotation)                                                                           \
    "{'images': [{'id': 9, 'file_name': 'o.jpg'},"                                                 \
    "{'id': 4, 'file_name': 'p.jpg', 'width': 400, 'height': 200}],"                               \
    "'categories': [{'id': 7, 'name': 'a'}, {'id': 0, 'name': 'b'}],"                              \
    "'annotations': [{'image_id': 4, " annotation "}]}"
#define A "'category_id': 7, 'bbox': [20, 40, 60, 80]"
    static const Case cases[] = {
        {COCO(A), BOX " on p.jpg#0"},
        {COCO(A ", 'segmentation': []"), BOX " on p.jpg#0"},
        {COCO(A ", 'segmentation': [[20, 40, 80, 40, 80, 120], [0, 0, 8, 0, 8, 8]]"),
         BOX " with 3 corners on p.jpg#0|a 0,0 4x4 with 3 corners on p.jpg#0"},
        {COCO(A ", 'attributes': {'rotation': 90}"), "a 5,25 40x30 with 4 corners on p.jpg#0"},
        {COCO(A ", 'segmentation': {'counts': [1, 2], 'size': [200, 400]}"), ""},
        {COCO(A ", 'segmentation': [[20, 40, 80, 120]]"), BOX " on p.jpg#0"},
        {COCO(A ", 'ignore': true"), ""},
        {COCO("'category_id': 1"), "f: annotation 1: its \"category_id\" is \"1\", which"},
        {COCO("'category_id': 0, 'bbox': [1, 2, 'x', 4]"), "f: annotation 1: \"bbox\" is not"},
    };

    check_json(cases, G_N_ELEMENTS(cases));
}

static void test_labelme(void)
{
#define LABELME(type, points)                                                                      \
    "{'shapes': [{'label': 'a', 'shape_type': '" type "', 'points': " points "}],"                 \
    "'imagePath': 'p.jpg', 'imageData': null, 'imageWidth': 200, 'imageHeight': 100}"
    static const Case cases[] = {
        {LABELME("rectangle", "[[40, 20], [10, 60]]"), BOX " on p.jpg#0"},
        {LABELME("polygon", "[[10, 20], [40, 20], [40, 60]]"), BOX " with 3 corners on p.jpg#0"},
        {LABELME("circle", "[[50, 50], [56, 58]]"), "a 40,40 20x20 with 32 corners on p.jpg#0"},
        {LABELME("line", "[[40, 20], [10, 60]]"), ""},
        {LABELME("cuboid", "[[40, 20], [10, 60]]"), "f: shape 1: a \"cuboid\" of 2 points"},
        {"{'shapes': [\n", "f:2: the JSON is cut short"},
        {"{'shapes': []}\n{}", "f:2: there is more after the JSON ends"},
        {"{'boxes': []}", "f: this JSON is neither"},
    };

    check_json(cases, G_N_ELEMENTS(cases));
}

static void test_json_limits_are_named(void)
{
    g_autofree char *brackets = g_strnfill(100000, '['), *commas = g_strnfill(4000000, ',');
    g_autofree char *deep = g_strconcat("{\"a\":", brackets, NULL);
    g_autofree char *wide = g_strconcat("{\"a\":[", commas, NULL);
    const Case cases[] = {{deep, "f:1: past the limit of 64 levels"},
                          {wide, "f:1: past the limit of 4000000 values"}};

    check_examples(cases, G_N_ELEMENTS(cases));
}

static void test_zones_are_named_or_numbered(void)
{
    g_autofree char *zones =
        describe_regions("name,x,y,width,height\ngate,1,2,3,4\n,5,6,7,8\n", NB_REGIONS_ZONES);
    g_autofree char *none = describe_regions("name,x,y,width,height\n", NB_REGIONS_ZONES);

    g_assert_cmpstr(zones, ==, "gate 1,2 3x4|zone2 5,6 7x8");
    g_assert_cmpstr(none, ==, "f: there is a header, but no zone");
}

static void test_the_region_limit_is_per_frame(void)
{
    g_autoptr(GString) text = g_string_new("label,x,y,width,height,frame\n");
    g_autoptr(GError) error = NULL;

    for (guint i = 0; i < 2 * NB_MAX_REGIONS; i++)
        g_string_append_printf(text, "a,0,0,8,8,%u\n", i % 2);
    g_autoptr(GArray) regions = nb_regions_parse(text->str, "f", NB_REGIONS_EXAMPLES, NULL, NULL);

    g_assert_cmpuint(regions->len, ==, 8192);
    g_assert_null(nb_regions_parse(g_string_append(text, "a,0,0,8,8,1")->str, "f",
                                   NB_REGIONS_EXAMPLES, NULL, &error));
    g_assert_error(error, NB_ERROR, NB_ERROR_LIMIT);
    g_assert_cmpstr(error->message, ==, "f:8194: past the limit of 4096 regions in a frame");
}

static void test_saved_regions_read_back(void)
{
    NbPoint corners[] = {{0.125, 0}, {9, 0}, {9, 8.5}};
    const NbRegion regions[] = {
        {.name = "=SUM(A1), \"x\"", .rect = {1, 2, 3, 4}, .frame = 1234, .file = "a;b.avi"},
        {.name = "# 1", .n_corners = 3, .corners = corners},
    };
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "examples.csv", NULL);

    g_assert_true(nb_regions_save(regions, G_N_ELEMENTS(regions), path, NULL));
    g_autofree char *text = nb_text_load(path, NULL);
    g_autofree char *result = describe_regions(text, NB_REGIONS_EXAMPLES);

    g_assert_cmpstr(result, ==,
                    "=SUM(A1), \"x\" 1,2 3x4 on a;b.avi#1234|# 1 0,0 9x9 with 3 corners");
    g_remove(path);
    g_rmdir(folder);
}

/* The service passes a request's body as it came. */
static void test_json_may_have_windows_line_ends(void)
{
    g_autoptr(JsonNode) root = nb_json_parse("{\r\n\"a\": 1\r\n}\r\n", "request", NULL);

    g_assert_cmpfloat(nb_json_number(nb_json_member(root, "a")), ==, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/text/every-encoding-gives-utf8", test_every_encoding_gives_utf8);
    g_test_add_func("/text/binary-data-is-not-text", test_binary_data_is_not_text);
    g_test_add_func("/text/last-character-is-kept", test_the_last_character_is_kept);
    g_test_add_func("/text/other-encodings-are-refused", test_other_encodings_are_refused);
    g_test_add_func("/text/any-name-becomes-text", test_any_name_becomes_text);
    g_test_add_func("/csv/fields-stay-text", test_fields_stay_text_in_a_spreadsheet);
    g_test_add_func("/regions/as-spreadsheets-save-them", test_regions_as_spreadsheets_save_them);
    g_test_add_func("/regions/polygons", test_polygons_as_tools_write_them);
    g_test_add_func("/regions/errors-name-line-and-cause", test_bad_regions_name_line_and_cause);
    g_test_add_func("/regions/totals-are-no-regions", test_a_row_of_totals_is_no_region);
    g_test_add_func("/regions/columns-as-tools-call-them", test_columns_as_tools_call_them);
    g_test_add_func("/regions/columns-that-matter", test_columns_that_matter_are_not_passed_over);
    g_test_add_func("/regions/coco", test_coco);
    g_test_add_func("/regions/labelme", test_labelme);
    g_test_add_func("/regions/json-limits", test_json_limits_are_named);
    g_test_add_func("/regions/zones-are-named-or-numbered", test_zones_are_named_or_numbered);
    g_test_add_func("/regions/limit-is-per-frame", test_the_region_limit_is_per_frame);
    g_test_add_func("/regions/saved-read-back", test_saved_regions_read_back);
    g_test_add_func("/json/windows-line-ends", test_json_may_have_windows_line_ends);
    return g_test_run();
}
